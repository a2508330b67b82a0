import { builtinModules } from 'node:module'
import { join } from 'node:path'
import { gzipSync } from 'node:zlib'
import { build } from 'vite'
import { beforeAll, expect, inject, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { createProject, quickStart } from './project.ts'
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

test("a game's client is under 26 kB gzipped", async () => {
  const { code } = await bundle(`
    export { createNetClient, defineProtocol } from 'bitecs-rewind/net'
    export { geckosClient } from 'bitecs-rewind/geckos/client'`)
  const gzipped = gzipSync(code).length
  console.log(`The client is ${Buffer.byteLength(code)} bytes minified, and ${gzipped} gzipped.`)
  expect(code).toContain('RTCPeerConnection')
  expect(gzipped).toBeLessThan(26_000)
})
