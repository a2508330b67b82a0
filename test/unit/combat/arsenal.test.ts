import { createArsenal, type WeaponOptions } from 'bitecs-rewind'
import { describe, expect, test } from 'vitest'
import { AHEAD, box, createGame, near, ORIGIN, RIFLE, rigOf, sphere, wallAt } from '../plugin/game.ts'
import { createDice } from '../plugin/oracle/dice.ts'

const CARBINE = { ...RIFLE, cooldownMs: 100, magazine: 3, reloadMs: 2000 }
const KNIFE = { damage: 50, range: 2, cooldownMs: 400 }
const SHOTGUN = { ...RIFLE, cooldownMs: 700, pellets: 8, spreadDegrees: 4, magazine: 2, reloadMs: 900 }

function createRange(weapons: WeaponOptions | WeaponOptions[], options = {}, rttMs = 0) {
  const game = createGame(options)
  const shooter = game.spawnShooter({}, rttMs)
  game.rewind.equip(shooter, weapons)
  const fireAt = (ms: number, origin = ORIGIN) => {
    game.runTo(ms)
    let result = game.shoot(shooter, AHEAD, origin)
    while (!result) result = game.tick()[0]
    return result.reason ?? 'fired'
  }
  return { ...game, shooter, fireAt, ammo: () => game.rewind.components.Weapon.ammo[shooter] }
}

describe('of several weapons', () => {
  test('each keeps its magazine through a swap', () => {
    const { rewind, shooter, fireAt, ammo } = createRange([CARBINE, SHOTGUN])
    fireAt(0)
    expect([rewind.select(shooter, 1), ammo()]).toEqual([true, 2])
    expect([rewind.select(shooter, 0), ammo()]).toEqual([true, 2])
    rewind.components.Weapon.ammo[shooter] = 1
    for (const index of [1, 0]) rewind.select(shooter, index)
    expect(ammo()).toBe(1)
  })

  test("one's reload does not block another, and a swap does not cut it short", () => {
    const { rewind, shooter, fireAt } = createRange([CARBINE, KNIFE])
    fireAt(0)
    rewind.reload(shooter)
    rewind.select(shooter, 1)
    expect([fireAt(100), rewind.results[0].weapon]).toEqual(['fired', 1])
    rewind.select(shooter, 0)
    expect([fireAt(1000), fireAt(2010)]).toEqual(['reloading', 'fired'])
  })

  test('taking turns with two gains no shot', () => {
    const { rewind, shooter, fireAt, clock } = createRange([KNIFE, KNIFE])
    let fired = 0
    while (clock.now < 4000) if (fireAt(clock.now) === 'fired') rewind.select(shooter, ++fired % 2)
    expect(fired).toBe(11)
  })

  test.each([2, -1, 0.5, NaN, '1', 'length', null])('%j selects none', (index) => {
    const { rewind, shooter } = createRange([CARBINE, KNIFE])
    expect([rewind.select(shooter, index as number), rewind.components.Weapon.held[shooter]]).toEqual([false, 0])
  })

  test('a faulty one is named, and those that the entity had stay', () => {
    const { rewind, shooter, ammo } = createRange(CARBINE)
    expect(() => rewind.equip(shooter, [KNIFE, { ...KNIFE, range: -1 }])).toThrow('"range" in weapon 1 is -1')
    expect(() => rewind.equip(shooter, [])).toThrow('the list of weapons has 0')
    expect(ammo()).toBe(3)
  })
})

describe("a client's arsenal", () => {
  test('says when the reload of the weapon in hand ends', () => {
    const gun = createArsenal([CARBINE, KNIFE])
    gun.fire(0)
    gun.reload(500)
    expect([gun.reloadedAt, gun.select(1) && gun.reloadedAt]).toEqual([2500, -Infinity])
  })

  test.each([1, 2, 3])('seed %i: never fires a shot that the server refuses, and counts the same rounds', (seed) => {
    const dice = createDice(seed)
    const weapons = [CARBINE, KNIFE, SHOTGUN, { ...RIFLE, cooldownMs: 7, magazine: 90, reloadMs: 300 }]
    const { rewind, shooter, tick, clock, ammo } = createRange(weapons)
    const gun = createArsenal(weapons)
    let fired = 0
    for (let frame = 0, now = 0; frame < 6000; frame++) {
      const before = now
      now += dice.pick([8, 16, 16, 33, 120])
      tick(Math.max(clock.now, now + dice.pick([0, 0, 20, 100])))
      const index = dice.pick([0, 1, 2, 3])
      if (dice.chance(0.03)) expect(rewind.select(shooter, index)).toBe(gun.select(index))
      if (dice.chance(0.02)) expect(rewind.reload(shooter)).toBe(gun.reload(now))
      for (; gun.fire(now, before); fired++) rewind.fire(shooter, { origin: ORIGIN, direction: AHEAD })
      expect(ammo()).toBe(gun.ammo)
    }
    tick(clock.now + 500)
    expect(fired).toBeGreaterThan(500)
    expect(rewind.counters.shots).toEqual({ hit: 0, miss: fired, rejected: 0 })
  })

  test.each([
    [5, 30, 201],
    [70, 30, 15],
    [0, 30, 30],
  ])('with a cooldown of %d ms at %d frames a second fires %d times in a second', (cooldownMs, rate, shots) => {
    const gun = createArsenal({ ...RIFLE, cooldownMs })
    let fired = 0
    for (let frame = 1; frame <= rate; frame++)
      while (gun.fire((1000 * frame) / rate, (1000 * (frame - 1)) / rate)) fired++
    expect(fired).toBe(shots)
  })

  test('has the very pellets of a shared pattern, with the spread of each shot', () => {
    const weapon = { ...SHOTGUN, cooldownMs: 0, magazine: 99, pattern: 'shared', spreadOf: ({ id }) => id } as const
    const { shoot, shooter } = createRange(weapon)
    for (const id of [1, 2, 30]) {
      const { directions } = shoot(shooter, [1, 2, 3], ORIGIN, { id })
      expect(createArsenal(weapon).directions({ shooter, id, direction: [1, 2, 3] })).toEqual(directions)
      const angles = directions.map(([x, y, z]) => (Math.acos((x + 2 * y + 3 * z) / Math.sqrt(14)) * 180) / Math.PI)
      expect(Math.max(...angles) / id).toSatisfy((share) => share > 0.93 && share <= 1)
    }
  })
})

test('a secret pattern follows from nothing that a client knows', () => {
  const patterns = Array.from({ length: 300 }, () => {
    const { shoot, shooter } = createRange({ ...RIFLE, spreadDegrees: 5 }, { random: undefined })
    return shoot(shooter, AHEAD, ORIGIN, { id: 1 }).directions[0].join()
  })
  expect(new Set(patterns).size).toBeGreaterThan(298)
})

test.each([() => NaN, () => 81, () => JSON.parse('')])('a spread of %s costs only its own shot', (spreadOf) => {
  const { fireAt, errors } = createRange({ ...RIFLE, spreadOf })
  expect([fireAt(0), errors.length, errors[0].cause instanceof Error]).toEqual(['error', 1, true])
})

describe('a result', () => {
  const occluder = (origin, direction) => {
    const [wood, stone] = [wallAt(5)(origin, direction), wallAt(20)(origin, direction)]
    return wood < stone ? { distance: wood, thickness: 0.1, material: 'wood', normal: [0, 0, -1] } : stone
  }

  test('gives the origin, the direction and each wall that was reached', () => {
    const { shoot, shooter } = createRange({ ...RIFLE, penetration: { wood: 0.5 } }, { occluder })
    expect(shoot(shooter, [0, 0, 2], [0.25, 0, 0])).toMatchObject({
      origin: [0.25, 0, 0],
      directions: [AHEAD],
      walls: [
        { pellet: 0, distance: 5, point: [0.25, 0, 5], normal: [0, 0, -1], material: 'wood', isPierced: true },
        { pellet: 0, point: near(0.25, 0, 20), material: '', isPierced: false },
      ],
    })
  })

  test.each([
    [{}, 3, []],
    [{ penetration: { wood: 0.5 } }, 10, [5]],
    [{ penetration: { wood: 0.5, flesh: 0.5 } }, 10, [5, 20]],
  ])('of %j gives no wall behind the body at %d that stopped it', (weapon, z, distances) => {
    const { shoot, shooter, spawn } = createRange({ ...RIFLE, ...weapon }, { occluder })
    spawn([0, 0, z])
    expect(shoot(shooter).walls.map(({ distance }) => distance)).toEqual(near(...distances))
  })
})

test.each([{}, { pellets: 3, spreadDegrees: 1e-6 }, { radius: 0.1 }, { penetration: { flesh: 1 } }])(
  'a weapon %j with an endless range hits at 50 km, and asks the occluder about a finite line',
  (weapon) => {
    const occluder = (_origin, _direction, range: number) => (Number.isFinite(range) ? null : 0)
    const { shoot, shooter, spawn } = createRange({ ...RIFLE, ...weapon, range: Infinity }, { occluder })
    spawn([0, 0, 50_000])
    expect(shoot(shooter).status).toBe('hit')
  },
)

test('a projectile hits whatever cap its sight puts on a shift', () => {
  const { shoot, shooter, spawn, runTo } = createRange({ ...RIFLE, projectile: { speed: 500 } }, {}, 100)
  spawn([0, 0, 10])
  runTo(200)
  expect(shoot(shooter, AHEAD, ORIGIN, { shift: () => {}, maxShift: Infinity }).status).toBe('hit')
})

describe('a new life', () => {
  test.each([false, true])('has full weapons and no wait (equipped again: %s)', (equipsAgain) => {
    const { rewind, shooter, fireAt, runTo, ammo } = createRange([{ ...CARBINE, cooldownMs: 1500 }, SHOTGUN], {}, 50)
    fireAt(0)
    rewind.reload(shooter)
    rewind.select(shooter, 1)
    rewind.components.Weapon.ammo[shooter] = 0
    rewind.kill(shooter)
    runTo(200)
    rewind.respawn(shooter)
    expect(ammo()).toBe(2)
    if (equipsAgain) rewind.equip(shooter, CARBINE)
    else rewind.select(shooter, 0)
    expect([fireAt(250), ammo()]).toEqual(['fired', 2])
  })

  test('pays nothing for a shot of the last one', () => {
    const sniper = { ...CARBINE, cooldownMs: 1500 }
    const { rewind, shooter, fireAt, runTo, paths, ammo } = createRange(sniper, { viewDelayMs: 100 }, 100)
    runTo(1000)
    paths.set(shooter, [50, 0, 0])
    rewind.respawn(shooter)
    expect([fireAt(1050), ammo()]).toEqual(['fired', 3])
    expect([fireAt(1150, [50, 0, 0]), ammo()]).toEqual(['fired', 2])
  })

  test('gets no stream of free shots in the name of the last', () => {
    const { rewind, shooter, fireAt, runTo } = createRange({ ...CARBINE, cooldownMs: 1500 }, {}, 200)
    runTo(1000)
    rewind.respawn(shooter)
    expect([1010, 1020, 1030].map((ms) => fireAt(ms))).toEqual(['fired', 'too-fast', 'too-fast'])
  })
})

describe('a name in a weapon', () => {
  test.each([
    ['Head', 'head'],
    ['head', 'HEAD'],
    ['head ', 'Head'],
  ])('such as %j matches %j', (given, worn) => {
    const tables = { zones: { [given]: 4 }, materials: { [given]: 2 }, penetration: { [given]: 0.5 } }
    const { shoot, shooter, spawn, errors } = createRange({ ...RIFLE, ...tables })
    spawn([0, 0, 5], rigOf(sphere(worn, 0.5, ORIGIN, worn)))
    spawn([0, 0, 9])
    expect([shoot(shooter).hits.map(({ damage }) => damage), errors]).toEqual([[80, 5], []])
  })

  test('that no rig has is reported once, with those that there are', () => {
    const { rewind, shooter, fireAt, errors } = createRange({ ...RIFLE, zones: { haed: 4, body: 1 } })
    fireAt(0)
    rewind.equip(shooter, { ...RIFLE, zones: { haed: 2 } })
    fireAt(10)
    expect(errors.map(({ message }) => message)).toEqual([
      'bitecs-rewind: a weapon has a multiplier for the zone "haed", which no rig has so far. Their zones are: body.',
    ])
  })
})

describe("a door that is cover, on none of a weapon's layers,", () => {
  const BLUE = 0b100
  function shootAtDoor(weapon: Partial<WeaponOptions>) {
    const { shoot, shooter, spawn, runTo } = createRange({ ...RIFLE, layers: BLUE, ...weapon }, {}, 100)
    const door = spawn([0, 0, 5], rigOf(box('door', [1, 1, 0.05], ORIGIN, 'wood')), { cover: true })
    spawn([0, 0, 10], undefined, { layers: BLUE })
    runTo(200)
    return { door, ...shoot(shooter) }
  }

  test.each([{}, { radius: 0.1 }, { penetration: { flesh: 1 } }])('stops %j and takes no damage', (weapon) => {
    const { door, status, hits, walls } = shootAtDoor(weapon)
    expect([status, hits]).toEqual(['miss', []])
    expect(walls).toMatchObject([{ entity: door, point: near(0, 0, 4.95), material: 'wood', isPierced: false }])
  })

  test('stops a projectile', () => {
    expect(shootAtDoor({ projectile: { speed: 500 } })).toMatchObject({ hits: [], projectiles: [{ status: 'wall' }] })
  })

  test('is pierced by its material, and passed by a weapon that asks to', () => {
    expect(shootAtDoor({ penetration: { wood: 0.5 } })).toMatchObject({
      hits: [{ damage: 5 }],
      walls: [{ isPierced: true }],
    })
    expect(shootAtDoor({ passesCover: true })).toMatchObject({ hits: [{ damage: 10 }], walls: [] })
  })
})
