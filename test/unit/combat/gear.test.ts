import { createRewindCore, createWalls, humanoid } from 'bitecs-rewind'
import { describe, expect, test } from 'vitest'

const [SHOOTER, TARGET] = [1, 2]
const RIFLE = {
  name: 'rifle',
  damage: 10,
  range: 100,
  cooldownMs: 100,
  magazine: 5,
  reloadMs: 1000,
  zones: { Head: 4 },
}
const PISTOL = { ...RIFLE, name: 'pistol', magazine: 3 }
const KNIFE = { name: 'knife', damage: 50, range: 1, cooldownMs: 100 }
const LAUNCHER = {
  name: 'launcher',
  damage: 80,
  range: 60,
  cooldownMs: 100,
  projectile: { speed: 20, untilImpact: true },
}

/** Ticks of 20 ms. A shot is rewound by 100 ms, in which a rocket flies 2 m. */
function createRange(weapons, options = {}) {
  let now = 0
  const places = { [SHOOTER]: [0, 0, 0], [TARGET]: [50, 0, 10] }
  const errors = []
  const onError = (error) => errors.push(error.message)
  const rewind = createRewindCore({ tickRate: 50, viewDelayMs: 100, now: () => now, onError, ...options })
  const rig = rewind.defineRig(humanoid({ height: 1.8 }), (eid, out) => out.set([...places[eid], 0, 0, 0, 1]))
  for (const eid of [SHOOTER, TARGET]) rewind.track(eid, rig)
  rewind.equip(SHOOTER, weapons)
  const [results, impacts] = [[], []]
  function run(ms) {
    for (const end = now + ms; now < end; ) {
      now += 20
      for (const system of Object.values(rewind.systems)) system({})
      results.push(...rewind.results)
      impacts.push(...rewind.impacts)
    }
  }
  function fire(thenMs = 100) {
    rewind.fire(SHOOTER, { origin: [0, 1.3, 0], direction: [0, 0, 1] })
    run(thenMs)
  }
  run(400)
  const rounds = () => rewind.weaponsOf(SHOOTER).map(({ name, ammo }) => `${name} ${ammo}`)
  return { rewind, places, results, impacts, errors, run, fire, rounds }
}

const wallAt = (z) => createWalls([{ center: [0, 0, z + 1], halfExtents: [9, 9, 1] }]).occluder

describe('a projectile that is flown until its impact', () => {
  test('hits someone who has stepped into its path since, once, and its shot is counted once', () => {
    const { rewind, places, results, impacts, run, fire } = createRange(LAUNCHER)
    fire()
    places[TARGET] = [0, 0, 10]
    run(3000)
    expect(results).toMatchObject([{ status: 'miss', hits: [] }])
    expect(impacts).toMatchObject([
      { shooter: SHOOTER, name: 'launcher', status: 'hit', entity: TARGET, hits: [{ entity: TARGET, damage: 80 }] },
    ])
    expect(impacts[0].point[2]).toBeCloseTo(9.85, 0.7)
    expect(impacts[0].hits[0].distance).toBeCloseTo(impacts[0].point[2], 6)
    expect(impacts[0].time - results[0].time).toBeCloseTo(impacts[0].point[2] * 50, 3)
    expect(rewind.counters.shots).toMatchObject({ hit: 0, miss: 1 })
  })

  test('that hits while catching up has its damage in the result, and an impact for the blast', () => {
    const { places, results, impacts, run, fire } = createRange(LAUNCHER)
    places[TARGET] = [0, 0, 1.5]
    run(400)
    fire(1000)
    expect(results).toMatchObject([{ status: 'hit', hits: [{ damage: 80 }] }])
    expect(impacts).toMatchObject([{ status: 'hit', entity: TARGET, hits: [] }])
  })

  test('falls on a parabola, and stops on the near side of a wall, where a blast is not behind it', () => {
    const falling = { ...LAUNCHER, projectile: { ...LAUNCHER.projectile, gravity: [0, -2, 0] } }
    const { rewind, places, impacts, fire } = createRange(falling, { occluder: wallAt(20) })
    places[TARGET] = [2, 0, 19]
    fire(2000)
    const [{ status, point }] = impacts
    expect(status).toBe('wall')
    expect(point[1]).toBeCloseTo(0.3, 2)
    expect(point[2]).toBeCloseTo(20, 2)
    expect(rewind.overlapSphere(rewind.time, point, 3)).toMatchObject([{ entity: TARGET }])
  })

  test('ends at its range, and outlives its shooter', () => {
    const { rewind, impacts, run, fire } = createRange(LAUNCHER)
    fire()
    rewind.untrack(SHOOTER)
    run(4000)
    expect(impacts).toMatchObject([{ shooter: -1, status: 'spent' }])
    expect(impacts[0].point[2]).toBeCloseTo(60, 6)
  })

  test('does not hurt the invulnerable', () => {
    const { rewind, places, impacts, fire } = createRange(LAUNCHER)
    places[TARGET] = [0, 0, 10]
    rewind.components.Hitbox.invulnerable[TARGET] = 1
    fire(1000)
    expect(impacts).toMatchObject([{ hits: [], denied: [{ reason: 'invulnerable' }] }])
  })

  test('is dropped, with one error, if the occluder throws', () => {
    const occluder = ([, , z]) => (z > 5 ? null.wall : undefined)
    const { impacts, errors, fire } = createRange(LAUNCHER, { occluder })
    fire(1000)
    expect(impacts).toEqual([])
    expect(errors).toEqual([expect.stringContaining('a projectile was dropped')])
  })

  test('needs a range, and without the option the rest of the flight is still the game’s', () => {
    expect(() => createRange({ ...LAUNCHER, range: Infinity })).toThrow('a miss would fly for ever')
    const { results, impacts, fire } = createRange({ ...LAUNCHER, projectile: { speed: 20 } }, { occluder: wallAt(20) })
    fire(2000)
    expect(impacts).toEqual([])
    expect(results[0].projectiles).toMatchObject([{ status: 'flying', distance: expect.closeTo(2.4, 0) }])
  })
})

describe('weapons that change', () => {
  test('a pick-up and a drop leave the other magazines alone, and a dropped weapon keeps its rounds', () => {
    const { rewind, fire, rounds } = createRange([RIFLE, KNIFE])
    fire()
    expect(rewind.pickUp(SHOOTER, { ...PISTOL, ammo: 2 })).toBeUndefined()
    rewind.select(SHOOTER, 2)
    fire()
    expect(rounds()).toEqual(['rifle 4', 'knife undefined', 'pistol 1'])
    const dropped = rewind.drop(SHOOTER, 0)
    expect(rewind.components.Weapon.held[SHOOTER]).toBe(1)
    expect(rewind.pickUp(SHOOTER, dropped, 1)).toMatchObject({ name: 'pistol', ammo: 1 })
    fire()
    expect(rounds()).toEqual(['knife undefined', 'rifle 3'])
    expect(rewind.weaponsOf(SHOOTER)[1].zones).toMatchObject({ Head: 4 })
  })

  test('dropping a weapon and picking it up does not skip its reload', () => {
    const { rewind, run, fire, rounds } = createRange([RIFLE, KNIFE])
    fire()
    rewind.reload(SHOOTER)
    rewind.pickUp(SHOOTER, rewind.drop(SHOOTER), 0)
    expect(rounds()).toEqual(['rifle 4'])
    rewind.reload(SHOOTER)
    run(1000)
    expect(rewind.pickUp(SHOOTER, KNIFE, 0).ammo).toBe(5)
  })

  test('a respawn restores what was equipped', () => {
    const { rewind, rounds } = createRange(RIFLE)
    rewind.pickUp(SHOOTER, PISTOL)
    rewind.select(SHOOTER, 1)
    rewind.respawn(SHOOTER)
    expect(rounds()).toEqual(['rifle 5'])
  })

  test('the only weapon cannot be dropped, and a wrong pick-up changes nothing', () => {
    const { rewind, rounds } = createRange(RIFLE)
    for (const index of [0, 1, -1, 0.5, 'length']) expect(rewind.drop(SHOOTER, index)).toBeUndefined()
    expect(() => rewind.pickUp(SHOOTER, PISTOL, 2)).toThrow('the index of pickUp')
    expect(() => rewind.pickUp(SHOOTER, { name: 'stick' })).toThrow('"damage"')
    expect(() => rewind.pickUp(TARGET, PISTOL)).toThrow('Call equip first')
    expect(rounds()).toEqual(['rifle 5'])
  })
})

test('bloom grows with each shot up to its limit, and wears off', () => {
  const bloom = { degreesPerShot: 2, maxDegrees: 4, recoveryDegreesPerSecond: 5 }
  const { results, run, fire } = createRange({ ...KNIFE, pellets: 256, bloom })
  for (let count = 0; count < 4; count++) fire()
  run(400)
  fire()
  const widest = ({ directions }) => (Math.acos(Math.min(...directions.map(([, , z]) => z))) * 180) / Math.PI
  expect(results.map(widest)).toEqual([0, 1.5, 3, 3.5, 1.5].map((degrees) => expect.closeTo(degrees, 1)))
})
