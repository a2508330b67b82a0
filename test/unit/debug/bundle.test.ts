import { mkdtempSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { build as buildPackage } from 'tsdown'
import { build } from 'vite'
import { afterAll, beforeAll, expect, test } from 'vitest'

// Inside node_modules, so that the built package finds its dependencies as an installed one does.
const folder = mkdtempSync(join(import.meta.dirname, '../../../node_modules/.debug-bundle-'))
afterAll(() => rmSync(folder, { recursive: true }))
beforeAll(async () => {
  await buildPackage({ outDir: join(folder, 'dist'), dts: false, logLevel: 'silent' })
  writeFileSync(join(folder, 'package.json'), '{ "type": "module", "sideEffects": false }')
}, 120_000)

/** What a game's bundler makes of `source` and the built package, for a browser. */
async function bundle(source) {
  const entry = join(folder, 'game.js')
  writeFileSync(entry, source)
  const [{ output }] = await build({
    configFile: false,
    logLevel: 'silent',
    build: { write: false, minify: false, lib: { entry, formats: ['es'] } },
  })
  return output[0]
}

const DEBUG = ['unknownWalls', 'recordShots', 'drawReport', 'createShotLines', 'evidence']
const PLUGIN = ['SnapshotCommit', 'out-of-ammo', 'gatherCandidates', 'cooldownMs']
const found = (words, { code }) => words.filter((word) => code.includes(word))

test('a bundle of everything holds each of the words that the other tests look for', { timeout: 60_000 }, async () => {
  const all = await bundle('export * from "./dist/debug.js"; export * from "./dist/three.js"')
  expect(found([...DEBUG, ...PLUGIN], all)).toEqual([...DEBUG, ...PLUGIN])
})

test('a bundle that does not import debug holds none of it', { timeout: 60_000 }, async () => {
  const game = await bundle(
    'export * from "./dist/index.js"; export * from "./dist/net.js"; export { animateCharacter } from "./dist/three.js"',
  )
  expect(found([...DEBUG, 'LineSegments2'], game)).toEqual([])
})

test('a page that describes and draws reports holds nothing of the plugin', { timeout: 60_000 }, async () => {
  const page = await bundle('export { describeReport, drawReport } from "./dist/debug.js"')
  expect(found([...PLUGIN, 'recordShots', 'printParseErrorCode'], page)).toEqual([])
})

test('debug imports nothing of Node or three', { timeout: 60_000 }, async () => {
  const { moduleIds } = await bundle('export * from "./dist/debug.js"')
  expect(moduleIds.filter((id) => /node:|browser-external|node_modules\/(three|bitecs)\//.test(id))).toEqual([])
})
