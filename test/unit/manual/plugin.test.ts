import { expect, test } from 'vitest'
import { createComponents, protocol } from '../net/game.ts'
import { AHEAD, createGame, near, ORIGIN } from '../plugin/game.ts'
import { samplesOf } from './samples.ts'

const run = samplesOf('queries', 'rigs', 'timing', 'visibility')

test('a stab reaches 1.5 and its radius, and a blast hurts less with distance', async () => {
  const { rewind, spawn, runTo } = createGame()
  const [player, close, far] = [spawn(ORIGIN), spawn([0, 0, 2.2]), spawn([3.5, 0, 0])]
  runTo(20)
  const health = new Float32Array(4).fill(100)
  const { stab, explode } = await run('overlapSphere', { rewind, health })
  const connection = { view: () => rewind.viewOf(player) }
  expect([stab(connection, {}, ORIGIN, AHEAD).entity, stab(connection, {}, ORIGIN, [1, 0, 0])]).toEqual([close, null])
  explode(ORIGIN)
  expect([health[player], health[far]]).toEqual(near(0, 50))
})

test('a humanoid in inches stands 72 high along z', async () => {
  const { rewind, spawn, runTo } = createGame()
  spawn(ORIGIN, (await run('humanoid(')).inInchesWithZUp)
  runTo(10)
  expect(rewind.raycast(10, [0, 0, 100], [0, 0, -1])).toMatchObject({ zone: 'head', point: near(0, 0, 72) })
})

test("over a game's own transport, a shot meets the target at its echo", async () => {
  const { rewind, spawn, spawnShooter, tick, clock } = createGame({ viewDelayMs: 100 })
  const shooter = spawnShooter({}, 50)
  spawn((ms) => [(ms - 820) / 20, 0, 10])
  const { onPacket } = await run('reportEcho', { rewind })
  while (clock.now < 1000) {
    tick()
    onPacket(shooter, { echo: Math.min(clock.now - 150, 810) })
  }
  onPacket(shooter, { echo: 850, shot: { origin: ORIGIN, direction: AHEAD, echo: 820 } })
  expect(tick()).toMatchObject([{ status: 'hit', time: 820 }])
})

test('the wooden wall stops a ray', async () => {
  const { walls } = await run('createWalls', { protocol, components: createComponents() })
  expect(walls.occluder([0, 1, 0], AHEAD, 100)).toMatchObject({ material: 'wood', distance: expect.closeTo(9.86) })
})

test('a dash that is nearly ready raises the speed, and a grenade makes smoke', async () => {
  const [Dash, Camera] = [{ readyInMs: [100, 900] }, { isThirdPerson: [0, 1] }]
  const { fog } = await run('FogOptions', { walls: undefined, Dash, Camera, grenades: [{ x: 1, y: 2, z: 3 }] })
  expect([0, 1].flatMap((eid) => [fog.maxSpeed(eid, 150), fog.cameraDistance(eid)])).toEqual([16, 0, 6, 3])
  expect(fog.smoke()).toEqual([{ center: [1, 2, 3], radius: 3 }])
})
