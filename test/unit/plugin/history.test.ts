import { addEntity, pipe } from 'bitecs'
import { humanoid, poseFromColumns } from 'bitecs-rewind'
import { describe, expect, test } from 'vitest'
import { AHEAD, box, createGame, near, ORIGIN, rigOf, sphere } from './game.ts'

describe('a record', () => {
  test("holds the bones that physics wrote, under the time of the tick's movement", () => {
    const { world, clock, rewind, look } = createGame()
    const Position = { x: [0, 0], y: [0, 0], z: [0, 5] }
    const eid = addEntity(world)
    rewind.track(eid, rewind.defineRig(rigOf(sphere('head', 0.04)), poseFromColumns(Position)))
    const physics = () => {
      Position.x[eid] = clock.now / 100
      clock.now += 4
      return world
    }
    const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
    for (let tick = 0; tick <= 110; tick++) {
      clock.now = tick * 10
      pipe(MovementCommit, physics, SnapshotCommit, RewindQuery, HitscanConfirm)(world)
    }
    expect([9.9, 10, 10.1].map((x) => look(1000, x)?.entity)).toEqual([undefined, eid, undefined])
    expect(rewind.boneAt(1005, eid, 'root')?.position).toEqual(near(10.05, 0, 5))
    expect(look(1005, 10.05)?.distance).toBeCloseTo(3.96, 4)
  })

  test('is made on every tick, so one who stood still and then ran is not drawn along a longer line', () => {
    const { spawn, runTo, rewind } = createGame()
    const eid = spawn((ms) => [Math.max(0, ms - 400) / 100, 0, 10])
    runTo(450)
    expect([200, 400, 405].map((ms) => rewind.boneAt(ms, eid, 'root')?.position[0])).toEqual(near(0, 0, 0.05))
  })

  test('is never changed by a query or a shot', () => {
    const { spawn, spawnShooter, runTo, rewind, world } = createGame()
    spawn((ms) => [ms / 1000, 0, 10])
    const shooter = spawnShooter({ pellets: 4, spreadDegrees: 1 }, 100)
    runTo(200)
    rewind.fire(shooter, { origin: ORIGIN, direction: AHEAD })
    rewind.systems.SnapshotCommit(rewind.systems.MovementCommit(world))
    const before = structuredClone(rewind.components.BoneHistory.frames)
    rewind.systems.HitscanConfirm(rewind.systems.RewindQuery(world))
    expect(rewind.results[0].hits).toHaveLength(4)
    expect(rewind.raycastAll(55, ORIGIN, AHEAD)).toHaveLength(2)
    expect(rewind.overlapSphere(55, ORIGIN, 20)).toHaveLength(2)
    expect(structuredClone(rewind.components.BoneHistory.frames)).toEqual(before)
  })
})

describe('between two records', () => {
  const yaw = (degrees: number, sign = 1) => {
    const half = (degrees * Math.PI) / 360
    return [0, 0, 10, 0, sign * Math.sin(half), 0, sign * Math.cos(half)]
  }
  const pointer = rigOf(sphere('tip', 0.01, [1, 0, 0]))

  test.each([1, -1])(
    'a bone that turns from 179° to −179° passes 180°, with the second quaternion times %i',
    (sign) => {
      const { spawn, runTo, look } = createGame()
      spawn((ms) => (ms === 0 ? yaw(179) : yaw(-179, sign)), pointer)
      runTo(10)
      expect(look(5, -1)?.point).toEqual(near(-1, 0, 9.99))
      expect(look(5, 1)).toBeNull()
    },
  )

  test('a bone turns at an even pace: a quarter of the way through 120° is 30°', () => {
    const { spawn, runTo, look } = createGame()
    spawn((ms) => yaw(ms * 12), pointer)
    runTo(10)
    expect(look(2.5, 0.866025)?.point).toEqual(near(0.866025, 0, 9.49))
  })

  test('uneven ticks are blended by their times', () => {
    const { spawn, tick, rewind } = createGame()
    const eid = spawn((ms) => [ms / 100, 0, 10])
    for (const ms of [0, 3, 90, 90, 101]) tick(ms)
    expect([2, 50, 90, 95].map((ms) => rewind.boneAt(ms, eid, 'root')?.position[0])).toEqual(near(0.02, 0.5, 0.9, 0.95))
  })

  test('a lift and its rider are rewound together', () => {
    const { spawn, spawnShooter, runTo, shoot, rewind } = createGame()
    const floor = (ms: number) => [0, (4 * ms) / 1000, 10]
    const lift = spawn(floor, rigOf(box('lift', [2, 1, 2], [0, -1, 0])))
    const rider = spawn(floor, humanoid({ height: 1.8 }))
    const shooter = spawnShooter({}, 200, [0.08, 3.5, 0])
    runTo(1000)
    expect([lift, rider].map((eid) => rewind.boneAt(800, eid, 'root')?.position[1])).toEqual(near(3.2, 3.2))
    expect(rewind.raycast(1000, [0.08, 3.5, 1], AHEAD)?.entity).toBe(lift)
    expect(shoot(shooter, AHEAD, [0.08, 3.5, 0]).hits).toMatchObject([{ entity: rider, zone: 'leg', time: 800 }])
  })
})

describe('the ring', () => {
  test('holds the window and four spare frames, and clamps other times to its ends', () => {
    const { spawn, runTo, look } = createGame()
    spawn([0, 0, 10])
    runTo(2000)
    const times = [-Infinity, 0, 1475, 2001, Infinity].map((ms) => look(ms, 0)?.time)
    expect(times).toEqual([1470, 1470, 1475, 2000, 2000])
  })

  test('holds the whole window when the game ticks five times as fast as it said', () => {
    const { spawn, spawnShooter, tick, rewind } = createGame()
    spawn((ms) => [(ms - 1500) / 100, 0, 10])
    const shooter = spawnShooter({}, 500)
    for (let ms = 0; ms <= 2000; ms += 2) tick(ms)
    rewind.fire(shooter, { origin: ORIGIN, direction: AHEAD })
    expect(tick(2002)).toMatchObject([{ time: 1500, hits: [{ distance: expect.closeTo(9.5, 4) }] }])
  })

  test('stops growing when the clock stands still', () => {
    const { spawn, tick, rewind } = createGame()
    spawn([0, 0, 10])
    for (let count = 0; count < 3000; count++) tick(0)
    expect(rewind.components.BoneHistory.frames.length).toBeLessThan(600)
  })

  test('stays in order when the clock steps back', () => {
    const { spawn, runTo, tick, rewind } = createGame()
    const eid = spawn((ms) => [ms / 100, 0, 10])
    runTo(100)
    tick(40)
    expect(rewind.time).toBe(100)
    expect(rewind.boneAt(55, eid, 'root')?.position).toEqual(near(0.55, 0, 10))
  })

  test('gives the same hits after 30 days', () => {
    const start = 30 * 86_400_000
    const { spawn, spawnShooter, runTo, shoot, clock } = createGame()
    clock.now = start
    spawn((ms) => [(ms - start - 216.5) * 0.006, 0, 10])
    const shooter = spawnShooter({}, 83.5)
    runTo(start + 300)
    expect(shoot(shooter)).toMatchObject({ time: start + 216.5, hits: [{ normal: near(0, 0, -1) }] })
  })

  test('makes room for 5,000 entities that arrive while it runs, and keeps what it had', () => {
    const { spawn, runTo, look } = createGame()
    const first = spawn((ms) => [-5 - ms / 100, 0, 10])
    runTo(100)
    const crowd = Array.from({ length: 5000 }, (_, index) => spawn([index * 2, 0, 10]))
    runTo(120)
    expect([look(50, -5.5)?.entity, look(115, 9998)?.entity]).toEqual([first, crowd[4999]])
  })
})

describe('a teleport', () => {
  test('holds the old pose until the new record, and a ray through its middle hits nothing', () => {
    const { spawn, runTo, look, rewind } = createGame()
    const eid = spawn((ms) => [ms <= 100 ? 0 : 3, 0, 10])
    runTo(100)
    const cuts = rewind.cutsOf(eid)
    rewind.teleport(eid)
    runTo(200)
    expect([look(109.9, 0)?.entity, look(105, 1.5), look(109.9, 3)]).toEqual([eid, null, null])
    expect([look(110, 0), look(110, 3)?.entity]).toEqual([null, eid])
    expect(rewind.cutsOf(eid)).toBe(cuts + 1)
  })

  test.each([
    { before: 0.1, step: 5.2, halfway: 0, is: 'a teleport' },
    { before: 0.1, step: 4.8, halfway: 2.4, is: 'blended, being under five extents' },
    { before: 0.7, step: 6.8, halfway: 3.4, is: 'blended, being under ten times the last' },
    { before: 0.7, step: 7.2, halfway: 0, is: 'a teleport' },
    { before: 40, step: 40, halfway: 20, is: 'blended, as for anything fast' },
  ])('an unflagged step of $step extents after one of $before is $is', ({ before, step, halfway }) => {
    const { spawn, runTo, rewind } = createGame()
    const eid = spawn((ms) => [ms <= 100 ? (before * (ms - 100)) / 10 : step, 0, 10])
    runTo(120)
    expect(rewind.boneAt(105, eid, 'root')?.position).toEqual(near(halfway, 0, 10))
  })
})

describe('a change of rig', () => {
  const row = (name: string, count: number) =>
    rigOf(...Array.from({ length: count }, (_, index) => sphere(`${name}${index}`, 0.2, [0, index, 0])))

  test('leaves the old hitboxes under their old names before it, and blends nothing', () => {
    const { spawn, wear, runTo, look } = createGame()
    const eid = spawn((ms) => [ms < 500 ? 0 : 1, 0, 10], row('old', 15))
    runTo(490)
    wear(eid, row('new', 11))
    runTo(600)
    const zonesAt = (ms: number, x: number) => Array.from({ length: 15 }, (_, y) => look(ms, x, y)?.zone ?? [])
    const old = row('old', 15).hitboxes.map(({ zone }) => zone)
    expect(zonesAt(450, 0)).toEqual(old)
    expect(zonesAt(499, 0)).toEqual(old)
    expect(zonesAt(495, 0.5).flat()).toEqual([])
    expect(zonesAt(500, 1).flat()).toEqual(row('new', 11).hitboxes.map(({ zone }) => zone))
  })

  test('to the rig already worn is no change, so a game may call track on every tick', () => {
    const { spawn, wear, tick, rewind } = createGame()
    const rig = row('only', 1)
    const eid = spawn((ms) => [ms / 100, 0, 10], rig, { layers: 4 })
    tick(0)
    wear(eid, rig)
    tick(10)
    expect(rewind.raycast(5, [0.05, 0, 0], AHEAD, { layers: 4 })?.normal).toEqual(near(0, 0, -1))
  })
})
