import { addEntity, createWorld } from 'bitecs'
import { createRewind, poseFromColumns } from 'bitecs-rewind'
import fc from 'fast-check'
import { describe, expect, test, vi } from 'vitest'
import { AHEAD, BALL, createGame, ORIGIN, RIFLE, wallAt } from './game.ts'

describe('a wrong setting throws at once, naming the field and the remedy', () => {
  test.each([
    [{ tickRate: undefined }, /"tickRate" .* is missing. Give a number from 1 to 1000/],
    [{ viewDelayMs: undefined }, /"viewDelayMs" .* is missing. Give a finite number/],
    [{ tickRate: '60' }, /"tickRate" .* is "60". It must be a number/],
    [{ tickRate: 1 / 60 }, /"tickRate" .* It must be a number from 1/],
    [{ maxRewindMs: Infinity }, /"maxRewindMs" .* is Infinity. It must be a number from 0 to 60000/],
    [{ fudgeMs: NaN }, /"fudgeMs" .* is NaN/],
    [{ maxRewind: 200 }, /"maxRewind" .* is unknown.*maxRewindMs/],
    [{ now: 5 }, /"now" .* It must be a function/],
    [{ fairness: { invulnerable: true } }, /"fairness.invulnerable" .* "then", "now", "either"/],
  ])('the option %j', (options, message) => {
    expect(() => createGame(options as never)).toThrow(message)
  })

  test('a required option that is left out is described, not the whole object', () => {
    expect(() => createRewind(createWorld(), { tickRate: 60 } as never)).toThrow(
      /"viewDelayMs" .* is missing. Give a .*number/,
    )
  })

  test.each([
    [{ range: 0 }, /"range" in the weapon is 0. It must be a number above 0, or Infinity/],
    [{ cooldown: 100 }, /"cooldown" in the weapon is unknown.*cooldownMs/],
    [{ pellets: 2.5 }, /"pellets" .* a whole number from 1 to 256/],
    [{ zones: { head: '4' } }, /"zones.head" in the weapon is "4"/],
    [{ penetration: { wood: 50 } }, /"penetration.wood" .* from 0 to 1/],
    [{ falloff: { from: 30, to: 10, keep: 0.5 } }, /"falloff.to" .* at least "falloff.from"/],
    [{ projectile: { speed: 50, gravity: -9.8 } }, /"projectile.gravity" .* three numbers/],
    [{ projectile: { speed: 50 }, penetration: { flesh: 1 } }, /both "projectile" and "penetration".*drop one/],
  ])('the weapon %j, and the old weapon stays', (weapon, message) => {
    const { spawnShooter, shoot, rewind } = createGame()
    const shooter = spawnShooter()
    expect(() => rewind.equip(shooter, { ...RIFLE, ...weapon } as never)).toThrow(message)
    expect(shoot(shooter).status).toBe('miss')
  })

  test('the options of a query', () => {
    const { rewind } = createGame()
    expect(() => rewind.raycast(0, ORIGIN, AHEAD, { maxDistance: 5 } as never)).toThrow(/"maxDistance" .* range/)
    expect(() => rewind.raycastAll(0, ORIGIN, AHEAD, { range: -1 })).toThrow(/"range" in the options of raycastAll/)
    expect(() => rewind.sweepSphere(0, ORIGIN, AHEAD, 1, { ignore: [1] } as never)).toThrow(/"ignore"/)
    expect(() => rewind.overlapSphere(0, ORIGIN, 1, { range: 5 } as never)).toThrow(/"range" .* lineOfSight/)
    expect(() => rewind.catchUp(0, ORIGIN, AHEAD, { gravity: 9.8 } as never)).toThrow(/"gravity" .* three/)
  })

  test('an entity or a rig that the room does not know', () => {
    const { world, rewind } = createGame()
    const rig = rewind.defineRig(BALL, () => {})
    const eid = addEntity(world)
    expect(() => rewind.track(99, rig)).toThrow(/entity 99.*addEntity/)
    expect(() => rewind.equip(99, RIFLE)).toThrow(/entity 99.*addEntity/)
    expect(() => rewind.track(eid, BALL as never)).toThrow(/defineRig/)
    expect(() => rewind.track(eid, rig, { layer: 2 } as never)).toThrow(/"layer" .* layers/)
    for (const call of [rewind.teleport, rewind.kill, rewind.respawn])
      expect(() => call(eid)).toThrow(/Call track first/)
  })

  test('a clock that gives no number', () => {
    expect(createGame({ now: () => NaN }).tick).toThrow(/"now" returned NaN/)
  })
})

describe('a bad pose', () => {
  test.each([0, 2, 3, 6])('with NaN at place %i spoils no other entity, is reported once, and heals', (place) => {
    const { spawn, runTo, look, errors, rewind } = createGame()
    const before = spawn([-3, 0, 10])
    const spoilt = spawn((ms) =>
      [0, 0, 10, 0, 0, 0, 1].with(place, ms >= 100 && ms < 400 ? NaN : [0, 0, 10, 0, 0, 0, 1][place]),
    )
    const after = spawn([3, 0, 10])
    runTo(450)
    expect([-3, 0, 3].map((x) => look(305, x)?.entity)).toEqual([before, undefined, after])
    expect([95, 400].map((ms) => look(ms, 0)?.distance)).toEqual([8.5, 8.5])
    expect(errors.map(String)).toEqual([expect.stringMatching(`entity ${spoilt} .*"root" is not finite`)])
    expect(rewind.counters.badPoses).toBe(30)
  })

  test('whose writer throws is reported with its cause, and the tick goes on', () => {
    const { spawn, runTo, look, errors } = createGame()
    const cause = new Error('no model yet')
    spawn(() => {
      throw cause
    })
    const other = spawn([0, 0, 10])
    runTo(50)
    expect(errors).toMatchObject([{ cause, message: expect.stringContaining('no model yet') }])
    expect(look(50, 0)?.entity).toBe(other)
  })

  test('from a writer with fewer bones than the rig names the bone that was left out', () => {
    const { world, runTo, errors, rewind } = createGame()
    const writer = poseFromColumns({ x: [0, 0], y: [0, 0], z: [0, 0] })
    rewind.track(addEntity(world), rewind.defineRig({ ...BALL, bones: ['root', 'head'] }, writer))
    runTo(0)
    expect(String(errors)).toMatch(/"head" is not finite or was not written/)
  })

  test('goes to console.error if the game has no onError', () => {
    const logged = vi.spyOn(console, 'error').mockImplementation(() => {})
    const { spawn, runTo } = createGame({ onError: undefined })
    spawn([NaN, 0, 0])
    runTo(100)
    expect(logged).toHaveBeenCalledTimes(1)
    logged.mockRestore()
  })
})

describe('a shot', () => {
  test.each([
    undefined,
    null,
    'bang',
    {},
    { origin: ORIGIN },
    { origin: ORIGIN, direction: [0, 0, 0] },
    { origin: ORIGIN, direction: [0, 1] },
    { origin: ORIGIN, direction: [0, null, 1] },
    { origin: ['0', '0', '0'], direction: AHEAD },
    { origin: [0, Infinity, 0], direction: AHEAD },
  ])('of %j is rejected as not finite, and costs no round', (aim) => {
    const { spawnShooter, tick, rewind } = createGame()
    const shooter = spawnShooter({ magazine: 3 })
    rewind.fire(shooter, aim as never)
    expect(tick()).toMatchObject([{ reason: 'not-finite' }])
    expect(rewind.components.Weapon.ammo[shooter]).toBe(3)
  })

  test.each([-1, 0.5, NaN, 1e12, undefined])('by the entity %d is rejected as unarmed', (eid) => {
    expect(createGame().shoot(eid as number).reason).toBe('unarmed')
  })

  test.each([
    {},
    { radius: 0.3, pellets: 3, spreadDegrees: 9 },
    { penetration: { flesh: 1 } },
    { projectile: { speed: 90 } },
  ])('seed 31: of any numbers or JSON gets one verdict, all of it finite, from the weapon %j', (weapon) => {
    const options = { originToleranceExtents: Infinity, occluder: wallAt(20), fairness: { coverProtection: true } }
    const { spawn, spawnShooter, runTo, tick, rewind, errors } = createGame(options)
    spawn([0, 0, 3])
    const shooter = spawnShooter(weapon, 200)
    runTo(300)
    const vector = fc.tuple(fc.double(), fc.double(), fc.double())
    const aims = fc.oneof(fc.record({ origin: vector, direction: vector }), fc.jsonValue())
    for (const aim of fc.sample(aims, { seed: 31, numRuns: 600 })) {
      rewind.fire(shooter, aim as never)
      expect(tick()).toHaveLength(1)
      expect(JSON.stringify(rewind.results[0].hits), JSON.stringify(aim)).not.toContain('null')
    }
    expect(rewind.counters.shots.hit).toBeGreaterThan(0)
    expect(errors).toEqual([])
  })

  test('during which the occluder throws is rejected and reported, and the next shot is judged', () => {
    const occluder = (_origin: unknown, [x]: readonly number[]) => {
      if (x === 1) throw new Error('off the map')
      return Infinity
    }
    const { spawn, spawnShooter, runTo, tick, rewind, errors } = createGame({ occluder })
    spawn([0, 0, 10])
    const shooter = spawnShooter()
    runTo(0)
    for (const direction of [[1, 0, 0], AHEAD]) rewind.fire(shooter, { origin: ORIGIN, direction })
    expect(tick()).toMatchObject([{ reason: 'error' }, { status: 'hit' }])
    expect(errors).toMatchObject([{ cause: { message: 'off the map' } }])
  })
})

describe('a query', () => {
  test('with numbers that are not finite meets nothing and is reported', () => {
    const { spawn, runTo, rewind, errors } = createGame()
    const eid = spawn([0, 0, 10])
    runTo(0)
    const answers = [
      rewind.raycast(NaN, ORIGIN, AHEAD),
      rewind.raycast(0, ORIGIN, [0, 0, 0]),
      rewind.sweepSphere(0, ORIGIN, AHEAD, NaN),
      rewind.sweepSphere(0, ORIGIN, AHEAD, -1),
      rewind.catchUp(0, ORIGIN, [0, Infinity, 0]),
      rewind.boneAt(NaN, eid, 'root'),
      ...rewind.raycastAll(0, [NaN, 0, 0], AHEAD),
      ...rewind.overlapSphere(0, null as never, 99),
    ]
    expect(answers).toEqual(Array(6).fill(null))
    expect(errors).toHaveLength(8)
  })

  test.each([1e9, 1e300, Infinity])('with a radius or a range of %d meets every entity once', (size) => {
    const { spawn, runTo, rewind } = createGame()
    for (let index = 0; index < 100; index++) spawn([0, 0, 10 + index * 1000])
    runTo(200)
    const hits = rewind.overlapSphere(195, ORIGIN, size)
    expect([hits.length, hits[0].distance, hits[99].distance]).toEqual([100, 9.5, 99_009.5])
    expect(rewind.raycastAll(195, ORIGIN, AHEAD, { range: size })).toHaveLength(100)
    expect(rewind.sweepSphere(195, ORIGIN, AHEAD, size)?.distance).toBe(0)
  })

  test('that catches up across a hitch of a day takes a bounded number of steps', () => {
    const occluder = vi.fn(() => Infinity)
    const { tick, rewind } = createGame({ occluder })
    for (const ms of [0, 86_400_000]) tick(ms)
    expect(rewind.catchUp(-Infinity, ORIGIN, AHEAD)?.time).toBe(86_400_000)
    expect(occluder.mock.calls.length).toBeLessThan(2000)
  })
})

test('no argument of any call, whatever it is, throws anything but an error of the library', () => {
  const junk = [null, undefined, NaN, -1, 1.5, 'length', {}, [], true, Symbol('junk'), 1n, Object.create(null)]
  const aim = { origin: ORIGIN, direction: AHEAD }
  const calls = {
    track: [1, 1, {}],
    untrack: [1],
    teleport: [1],
    kill: [1],
    respawn: [1],
    extentOf: [1],
    cutsOf: [1],
    equip: [1, RIFLE],
    weaponsOf: [1],
    drop: [1, 0],
    pickUp: [1, RIFLE, 0],
    select: [1, 0],
    reload: [1],
    reportRtt: [1, 5],
    reportEcho: [1, 5],
    fire: [1, aim, {}],
    setFairness: [{}],
    viewOf: [1, {}],
    raycast: [0, ORIGIN, AHEAD, {}],
    overlapSphere: [0, ORIGIN, 1, {}],
    catchUp: [0, ORIGIN, AHEAD, {}],
    boneAt: [10, 1, 'root'],
  }
  const raw = []
  for (const [call, given] of Object.entries(calls)) {
    for (const place of given.keys()) {
      const { rewind, spawnShooter, tick } = createGame()
      spawnShooter()
      for (const value of junk) {
        try {
          tick()
          rewind[call](...given.with(place, value))
        } catch ({ message }) {
          if (!message.startsWith('bitecs-rewind: ')) raw.push(`${call}, argument ${place}: ${message}`)
        }
      }
    }
  }
  expect(raw).toEqual([])
})

test('a sight of null is no sight', () => {
  const { spawnShooter, shoot } = createGame()
  expect(shoot(spawnShooter(), AHEAD, ORIGIN, null).status).toBe('miss')
})
