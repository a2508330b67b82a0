import { builtinModules } from 'node:module'
import { join, resolve } from 'node:path'
import { gzipSync } from 'node:zlib'
import { subset } from 'semver'
import { build } from 'vite'
import { beforeAll, expect, inject, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { programs } from '../browser/programs.ts'
import { blocksOf, createProject, quickStart, read } from './project.ts'
import { run } from './run.ts'

const tarball = inject('tarball')
const entryPoints = Object.keys(manifest.exports)
  .filter((path) => path !== './package.json')
  .map((path) => `bitecs-rewind${path.slice(1)}`)
const exportAll = (names: string[]) => names.map((name, index) => `export * as e${index} from '${name}'`).join('\n')

let project: Awaited<ReturnType<typeof createProject>>
beforeAll(async () => {
  const tools = ['bitecs', 'three', 'typescript', '@types/node', '@types/three']
  project = await createProject(tarball, ...tools.map((name) => `${name}@${manifest.devDependencies[name]}`))
})

const SMALL_GAME = read('test/package/small-game.mjs')

test.for([
  ['NEWEST_NODE', [], 'webrtc, websocket, got body'],
  ['BUN', [], 'webrtc, websocket'],
  ['DENO', ['run', '--allow-all'], 'webrtc, websocket, got body'],
])(
  'on %s, a game on its own HTTP server confirms hits over both transports',
  async ([name, args, expected], { skip }) => {
    skip(!programs[name] && !process.env.CI, `Set ${name} to the program's file.`)
    project.write('server.js', SMALL_GAME)
    expect(await run(project.folder, [programs[name], ...args, 'server.js'])).toBe(expected)
  },
)

test.each([
  ['esm', 'bundle.mjs'],
  ['cjs', 'bundle.cjs'],
])("a server that the manual's command bundles as %s has both transports", async (format, file) => {
  project.write('server.js', SMALL_GAME)
  const [, , ...args] = blocksOf('docs/platforms.md', 'sh')[0].split(/\s+/)
  await run(project.folder, [resolve('node_modules/.bin/esbuild'), ...args, `--format=${format}`, `--outfile=${file}`])
  expect(await run(project.folder, [process.execPath, file])).toBe('webrtc, websocket, got body')
})

test('no dependency refuses a version of Node that the package accepts', async () => {
  const { packages } = JSON.parse(read('package-lock.json'))
  const ranges = Object.values(packages).flatMap(({ dev, devOptional, engines }) =>
    dev || devOptional ? [] : (engines?.node ?? []),
  )
  expect(ranges.length).toBeGreaterThan(2)
  expect(ranges.filter((range) => !subset(manifest.engines.node, range))).toEqual([])
})

test('publint finds nothing to mend', async () => {
  expect(await run('.', ['npx', '--no', '--', 'publint', '--strict', tarball])).toContain('All good!')
})

test('Are The Types Wrong finds no problem, given that the package is ES modules only', async () => {
  const command = ['npx', '--no', '--', 'attw', tarball, '--ignore-rules', 'cjs-resolves-to-esm']
  expect(await run('.', command)).toContain('No problems found')
})

test('every entry point loads in Node, by import and by require', async () => {
  const requireAll = `
    import { createRequire } from 'node:module'
    console.log(${JSON.stringify(entryPoints)}.map(createRequire(import.meta.url)).length)`
  await project.node(exportAll(entryPoints))
  expect(await project.node(requireAll)).toBe(String(entryPoints.length))
})

test.each([
  ['nodenext', 'nodenext'],
  ['preserve', 'bundler'],
])('a strict compiler with the module %s accepts the types, and they catch a mistake', async (module, resolution) => {
  const mistake = `
    import { createWorld } from 'bitecs'
    import { createRewind } from 'bitecs-rewind'
    // @ts-expect-error
    createRewind(createWorld(), { tickRate: '60', viewDelayMs: 100 })`
  project.write('all.ts', `${exportAll(entryPoints)}${mistake}`)
  project.write('quick-start.ts', quickStart)
  const flags = `--noEmit --strict --types node --module ${module} --moduleResolution ${resolution}`
  expect(await project.exec('tsc', ...flags.split(' '), 'all.ts', 'quick-start.ts')).toBe('')
})

/** Bundles `source` for a browser, as a game's build would, and lists every import that it met on the way. */
async function bundle(source: string) {
  project.write('page.js', source)
  const imports: string[] = []
  const { output } = await build({
    root: project.folder,
    configFile: false,
    logLevel: 'error',
    plugins: [{ name: 'list-imports', enforce: 'pre', resolveId: (name) => void imports.push(name) }],
    build: {
      write: false,
      rolldownOptions: {
        input: join(project.folder, 'page.js'),
        external: 'bitecs',
        preserveEntrySignatures: 'strict',
      },
    },
  })
  const [{ code, modules }] = output
  return { imports, code, modules }
}

const isOfNode = (name: string) => /^node[:-]/.test(name) || builtinModules.includes(name)

test('no entry point for browsers brings in anything of Node', async () => {
  const { imports, modules } = await bundle(exportAll(entryPoints.filter((name) => !/(gltf|server)$/.test(name))))
  expect(imports).toContain('valibot')
  expect(imports.filter(isOfNode)).toEqual([])
  const withGlobals = Object.keys(modules).filter((file) => /\b(process|Buffer)\.\w/.test(modules[file].code))
  expect(withGlobals).toEqual([])
})

test("a game's client is under 32 kB gzipped", async () => {
  const { code } = await bundle(`
    export { createNetClient, defineProtocol } from 'bitecs-rewind/net'
    export { geckosClient } from 'bitecs-rewind/geckos/client'`)
  const gzipped = gzipSync(code).length
  console.log(`The client is ${Buffer.byteLength(code)} bytes minified, and ${gzipped} gzipped.`)
  expect(code).toContain('RTCPeerConnection')
  expect(gzipped).toBeLessThan(32_000)
})
