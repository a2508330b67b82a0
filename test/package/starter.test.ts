// Follows the first step of docs/getting-started.md, from the tarball. Set SCREENSHOTS to a folder to see the game.
import { existsSync } from 'node:fs'
import { join } from 'node:path'
import { beforeAll, expect, inject, test } from 'vitest'
import { browserTest } from '../browser/browser-test.ts'
import { inNamespace } from '../browser/namespace.ts'
import { createProject } from './project.ts'
import { run } from './run.ts'

const game = join(inject('scratch'), 'my game')

beforeAll(async () => {
  const project = await createProject(inject('tarball'))
  await project.exec('bitecs-rewind', 'create', game)
  await run(game, ['npm', 'install', '--prefer-offline'])
})

test('a new game compiles, and has the guide and the command that fits hitboxes', async () => {
  expect(existsSync(join(game, 'node_modules/bitecs-rewind/docs/getting-started.md'))).toBe(true)
  expect(await run(game, ['npm', 'run', '--silent', 'typecheck'])).toBe('')
  expect(await run(game, ['npx', '--no', '--', 'bitecs-rewind', '--help'])).toContain('bitecs-rewind fit MODEL')
})

browserTest(
  'in Chromium, a player of a new game moves, hits the bot, dies, comes back, kills it, and is joined by another',
  async () => {
    const played = await inNamespace(new URL('starter-scene.ts', import.meta.url), game, process.env.SCREENSHOTS)
    expect(played.files).toEqual(['character.glb', 'level.glb'])
    expect(played.colours).toBeGreaterThan(200)
    expect(played.firstSteps).toBeGreaterThan(0.05)
    expect(played.firstHit).toMatch(/Hits shown [1-9] · Confirmed 0$/)
    const [shown, confirmed] = played.tally.match(/\d+/g).slice(1).map(Number)
    // A loaded machine can hold a shot up for longer than the server will rewind.
    expect(confirmed).toBeGreaterThanOrEqual(0.7 * shown)
    expect(played.transports).toEqual(['webrtc', 'webrtc'])
  },
  280_000,
)
