import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { beforeAll, describe, expect, inject, test } from 'vitest'
import { modelFile } from '../../demo/character/assets.ts'
import { createProject, quickStart, read } from './project.ts'
import { run } from './run.ts'

const tarball = inject('tarball')
const roundTrip = read('test/unit/geckos/round-trip.mjs')

describe.each([
  ['the tarball', tarball],
  ['a git URL', `git+${pathToFileURL(inject('repository'))}`],
])('installed from %s', (_, source) => {
  let project: Awaited<ReturnType<typeof createProject>>
  beforeAll(async () => {
    project = await createProject(source, 'bitecs', '--allow-git=root')
  })

  test("the README's quick start prints a hit", async () => {
    expect(await project.node(quickStart)).toMatch(/\bhit\b/)
  })

  test('a datagram goes over WebRTC and back', async () => {
    expect(await project.node(roundTrip)).toBe('round trip complete')
  })

  test('the command line fits a rig to a character', async () => {
    project.write('mannequin.glb', modelFile)
    await project.exec('bitecs-rewind', 'fit', 'mannequin.glb', '--out', 'rig.json')
    const { hitboxes } = JSON.parse(read(project.folder, 'rig.json'))
    expect(hitboxes.map(({ zone }) => zone)).toContain('head')
  })
})

test('with no native module the plugin, the fallback and the WebSocket transport work, and WebRTC says what to install', async () => {
  const project = await createProject('--omit=optional', tarball, 'bitecs')
  expect(existsSync(join(project.folder, 'node_modules/node-datachannel'))).toBe(false)
  expect(await project.node(quickStart)).toMatch(/\bhit\b/)
  await expect(project.node(roundTrip)).rejects.toThrow('needs the optional package node-datachannel')
  expect(await project.node(roundTrip.replace('fallback: false', ''))).toContain('round trip complete')
  const overWebSocket = roundTrip.replace(', fallback: false', '').replaceAll('geckos', 'websocket')
  expect(await project.node(overWebSocket)).toBe('round trip complete')
})

test('it installs in a game whose three is older than its helpers need', async () => {
  const project = await createProject('bitecs', 'three@0.120.0')
  await run(project.folder, ['npm', 'install', '--prefer-offline', tarball])
  expect(JSON.parse(read(project.folder, 'node_modules/three/package.json')).version).toBe('0.120.0')
  expect(await project.node(quickStart)).toMatch(/\bhit\b/)
})

test('beside bitecs 0.3.40 the example compiles and runs, and createRewind points to the core', async () => {
  const project = await createProject(tarball, 'bitecs@0.3.40', 'typescript@5')
  const example = read('examples/bitecs-0.3.ts')
  expect(await project.node(example)).toBe('hit head for 100\nmiss')
  project.write('game.ts', example)
  // A game of that age is likely to resolve modules the old way too.
  const flags = '--noEmit --strict --target es2022 --module es2022 --moduleResolution node10'
  await project.exec('tsc', ...flags.split(' '), 'game.ts')
  const wrongEntry = `
    import { createWorld } from 'bitecs'
    import { createRewind } from 'bitecs-rewind'
    createRewind(createWorld(), { tickRate: 60, viewDelayMs: 100 })`
  await expect(project.node(wrongEntry)).rejects.toThrow('On bitecs 0.3, use createRewindCore')
})
