import { type Fairness, humanoid } from 'bitecs-rewind'
import { describe, expect, test } from 'vitest'
import { AHEAD, BALL, box, createGame, ORIGIN, rigOf, wallAt } from './game.ts'

test("by default the shooter's picture wins", () => {
  expect(createGame().rewind.fairness).toMatchObject({ dyingShots: true, invulnerable: 'then', coverProtection: false })
})

describe('a shooter with a round trip of 100 ms who is killed', () => {
  function shootAfterDeath(afterMs: number, fairness: Partial<Fairness>, respawnAt?: number[]) {
    const { spawn, spawnShooter, runTo, shoot, rewind, paths } = createGame({ fairness })
    spawn([0, 0, 10])
    const shooter = spawnShooter({}, 100)
    runTo(500)
    rewind.kill(shooter)
    if (respawnAt) {
      rewind.respawn(shooter)
      paths.set(shooter, respawnAt)
    }
    runTo(500 + afterMs)
    const { status, reason } = shoot(shooter)
    return reason ?? status
  }

  test('still lands a shot that was on its way, but none that left after the news', () => {
    expect([90, 110].map((afterMs) => shootAfterDeath(afterMs, {}))).toEqual(['hit', 'dead'])
  })

  test('lands none if dying shots are off', () => {
    expect(shootAfterDeath(10, { dyingShots: false })).toBe('dead')
  })

  test.each([[[50, 0, 0]], [[1, 0, 0]]])('is judged by the same rule after an instant respawn at %j', (place) => {
    const verdicts = [true, false].map((dyingShots) => shootAfterDeath(50, { dyingShots }, place))
    expect(verdicts).toEqual(['hit', 'dead'])
  })
})

describe('a shield', () => {
  test.each([
    { invulnerable: 'then', dropped: 'miss', raised: 'hit' },
    { invulnerable: 'now', dropped: 'hit', raised: 'miss' },
    { invulnerable: 'either', dropped: 'miss', raised: 'miss' },
  ] as const)('under "$invulnerable": just dropped is a $dropped, just raised a $raised', (row) => {
    const statuses = [1, 0].map((before) => {
      const { spawn, spawnShooter, runTo, shoot, rewind } = createGame({ fairness: { invulnerable: row.invulnerable } })
      const target = spawn([0, 0, 10])
      const shooter = spawnShooter({}, 100)
      rewind.components.Hitbox.invulnerable[target] = before
      runTo(450)
      rewind.components.Hitbox.invulnerable[target] = 1 - before
      runTo(500)
      return shoot(shooter).status
    })
    expect(statuses).toEqual([row.dropped, row.raised])
  })

  test('stops the bullet, and the hit is reported as denied and counted', () => {
    const { spawn, spawnShooter, runTo, shoot, rewind } = createGame()
    const entity = spawn([0, 0, 10])
    spawn([0, 0, 20])
    rewind.components.Hitbox.invulnerable[entity] = 1
    runTo(100)
    expect(shoot(spawnShooter())).toMatchObject({ hits: [], denied: [{ entity, reason: 'invulnerable' }] })
    expect(rewind.counters.denials).toEqual({ invulnerable: 1, cover: 0 })
  })
})

describe('cover protection', () => {
  // The wall hides all beyond x = 2 at the target's depth. The shot arrives at 1000, aimed at x = 0.
  const occluder = wallAt(5, (x) => x > 1)
  const duckAt =
    (hiddenMs: number, x = 3) =>
    (ms: number) => [ms < hiddenMs ? 0 : x, 0, 10]

  function duel(path: (ms: number) => number[], rttMs = 250, fairness: Partial<Fairness> = { coverProtection: true }) {
    const { spawn, spawnShooter, runTo, shoot } = createGame({ occluder, fairness })
    spawn(path)
    const shooter = spawnShooter({}, rttMs)
    runTo(1000)
    const { status, denied } = shoot(shooter)
    return denied[0]?.reason ?? status
  }

  test('denies a deeply rewound hit on a target who has been hidden for 100 ms', () => {
    expect(duel(duckAt(900))).toBe('cover')
  })

  test('is off unless the game asks for it', () => {
    expect(duel(duckAt(900), 250, {})).toBe('hit')
  })

  test('leaves a shallow rewind alone, by a limit that the game may move', () => {
    expect(duel(duckAt(910), 100)).toBe('hit')
    expect(duel(duckAt(910), 100, { coverProtection: true, coverRewindMs: 80 })).toBe('cover')
  })

  test('does not spare one who has only just hidden', () => {
    expect(duel(duckAt(990))).toBe('hit')
  })

  test('does not spare one who is in the open, is back in the open, or has a shoulder showing', () => {
    const peek = (ms: number) => duckAt(800, ms < 1000 ? 3 : 0)(ms)
    expect([duckAt(900, -3), peek, duckAt(900, 2.4)].map((path) => duel(path))).toEqual(['hit', 'hit', 'hit'])
  })

  test('does not spare one whose head shows over a low wall', () => {
    const verdicts = [1.7, 1.9].map((height) => {
      const { spawn, spawnShooter, runTo, shoot } = createGame({ fairness: { coverProtection: true } })
      spawn([3, 0, 9], rigOf(box('wall', [2, height / 2, 0.1], [0, height / 2, 0])), { cover: true })
      spawn(duckAt(850), humanoid({ height: 1.8 }))
      const shooter = spawnShooter({}, 250, [0, 1.7, 0])
      runTo(1000)
      return shoot(shooter, AHEAD, [0, 1.7, 0]).status
    })
    expect(verdicts).toEqual(['hit', 'miss'])
  })

  test('works against a shooter who fires from inside a vehicle that is cover', () => {
    const { spawn, spawnShooter, wear, runTo, shoot } = createGame({ occluder, fairness: { coverProtection: true } })
    spawn(duckAt(900))
    const tank = spawnShooter({}, 250)
    wear(tank, BALL, { cover: true })
    runTo(1000)
    expect(shoot(tank).denied).toMatchObject([{ reason: 'cover' }])
  })

  test('counts a door that has since closed, but not a player who has stepped in the way', () => {
    const verdicts = [true, false].map((cover) => {
      const { spawn, spawnShooter, runTo, shoot, rewind } = createGame()
      spawn((ms) => [ms < 850 ? 3 : 0, 0, 5], rigOf(box('door', [1, 1, 0.1])), { cover })
      spawn([0, 0, 10])
      const shooter = spawnShooter({}, 250)
      runTo(1000)
      rewind.setFairness({ coverProtection: true })
      return [shoot(shooter, AHEAD, ORIGIN).status, rewind.counters.denials.cover]
    })
    expect(verdicts).toEqual([
      ['miss', 1],
      ['hit', 0],
    ])
  })
})

test('setFairness changes only the rules that it names, and none if one is wrong', () => {
  const { rewind } = createGame({ fairness: { dyingShots: false } })
  rewind.setFairness({ invulnerable: 'now' })
  expect(() => rewind.setFairness({ dyingShots: true, coverRewindMs: -1 })).toThrow(/"coverRewindMs"/)
  expect(rewind.fairness).toMatchObject({ dyingShots: false, invulnerable: 'now' })
})
