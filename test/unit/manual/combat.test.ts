// Runs every sample of the pages on weapons and debugging.
import { readFileSync } from 'node:fs'
import * as bitecs from 'bitecs'
import * as plugin from 'bitecs-rewind'
import * as three from 'three'
import { expect, test } from 'vitest'
import { openRange, throughJson } from '../debug/range.ts'
import { createGame as createNetGame } from '../net/game.ts'
import { AHEAD, box, createGame, RIFLE, rigOf } from '../plugin/game.ts'
import { samplesOf } from './samples.ts'

const run = samplesOf('weapons', 'debugging')

test('the first sample fires a shotgun, reloads it and draws a knife', async () => {
  const { rewind, spawn, tick } = createGame()
  const eid = spawn([0, 1.5, 0])
  await run('rewind.select', { rewind, eid })
  expect([tick()[0].directions.length, rewind.components.Weapon.held[eid]]).toEqual([12, 1])
})

test('a held trigger empties the magazine at its rate, reloads and goes on', async () => {
  const sent = []
  const weapons = [{ ...RIFLE, cooldownMs: 10, magazine: 3, reloadMs: 100 }]
  const declared = { weapons, sendShot: () => sent.push('shot'), sendReload: () => sent.push('reload') }
  const { whileTriggerHeld } = await run('createArsenal', declared)
  for (let now = 25; now <= 125; now += 25) whileTriggerHeld(now, now - 25)
  expect(sent).toEqual(['shot', 'shot', 'shot', 'reload', 'shot'])
})

test("a game's own occluder stops a shot at the ground", async () => {
  const { occluder } = await run('occluder: Occluder')
  const { spawnShooter, shoot } = createGame({ occluder })
  const fire = (direction) => shoot(spawnShooter({ range: Infinity }, 0, [0, 3, 0]), direction, [0, 3, 0])
  expect(fire([0, -0.6, 0.8])).toMatchObject({ status: 'miss', walls: [{ distance: expect.closeTo(5) }] })
  expect(fire(AHEAD).walls).toEqual([])
})

test('the hit marker shows for a player and not for a door', async () => {
  const game = await createNetGame()
  const [target, door] = [game.spawn(0, 0, 10), game.spawn(5, 0, 10)]
  const rig = game.rewind.defineRig(rigOf(box('door', [1, 1, 0.1])), plugin.poseFromColumns(game.components.Position))
  game.rewind.track(door, rig, { cover: true })
  bitecs.addComponent(game.world, target, game.components.Bot)
  const player = await game.join()
  const markers = []
  const declared = { world: player.world, Player: player.components.Bot, showHitMarker: (zone) => markers.push(zone) }
  const { onVerdict } = await run('onVerdict', declared)
  for (const eid of [door, target]) player.shootAt(eid)
  await game.run(500)
  player.verdicts.forEach(onVerdict)
  expect([player.verdicts.map(({ status }) => status), markers]).toEqual([['hit', 'hit'], ['head']])
})

test('a report is logged, sent to a developer alone, drawn, saved and judged again', async () => {
  const range = openRange({ record: null })
  const { recorder, logged } = await run('recordShots(', { rewind: range.rewind })
  range.shoot(AHEAD, { origin: [0, 0.4, 0], id: 7 })
  expect(readFileSync('docs/debugging.md', 'utf8')).toContain(`\n${logged[0]}\n`)

  const sent = []
  const { onMessage } = await run('summarizeReport(', { recorder, isDeveloper: ({ id }) => id === 1 })
  for (const id of [1, 2]) onMessage({ id, entity: 1, send: (summary) => sent.push(summary) }, 'explain my last shot')
  expect(sent).toHaveLength(1)

  const scene = new three.Scene()
  await run('createShotLines(', { scene, summary: throughJson(sent[0]) })
  expect(scene.children[0].children[0].children.map(({ name }) => name)).toEqual(['present', 'rewound', 'rays'])

  const readFile = async () => Buffer.from(JSON.stringify(recorder.reports[0]))
  const again = await run('judgeAgain(', {}, { 'node:fs/promises': { readFile } })
  expect(again.logged).toEqual([logged[0], expect.stringContaining('rewound 100 ms')])
})
