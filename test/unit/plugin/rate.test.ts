import type { WeaponOptions } from 'bitecs-rewind'
import { expect, test } from 'vitest'
import { AHEAD, createGame, ORIGIN, RIFLE } from './game.ts'
import { createDice } from './oracle/dice.ts'

function createRange(weapon: Partial<WeaponOptions>, sightAt = (_ms: number) => ({})) {
  const game = createGame()
  const shooter = game.spawnShooter(weapon)
  const fates = new Map<number, string>()
  let id = 0
  function tickAt(ms: number) {
    for (const result of game.tick(ms)) fates.set(result.id, result.reason ?? 'fired')
  }
  /** Fires a shot at each of these times, and returns their ids. */
  const send = (...times: number[]) =>
    times.map((ms) => {
      game.clock.now = ms
      game.rewind.fire(shooter, { origin: ORIGIN, direction: AHEAD }, { id: ++id, ...sightAt(ms) })
      tickAt(ms)
      return id
    })
  /** The same, but then waits for the results, and returns what became of each. */
  function fireAt(...times: number[]) {
    const ids = send(...times)
    while (!fates.has(id)) tickAt(game.clock.now + 10)
    return ids.map((each) => fates.get(each))
  }
  return { ...game, shooter, send, fireAt }
}

test('a shot may come 250 ms early, and no earlier', () => {
  expect(createRange({ cooldownMs: 1000 }).fireAt(0, 749, 750)).toEqual(['fired', 'too-fast', 'fired'])
})

test('the debt of an early shot carries over to the next', () => {
  expect(createRange({ cooldownMs: 1000 }).fireAt(0, 750, 1500, 1750)).toEqual(['fired', 'fired', 'too-fast', 'fired'])
})

test('a long rest saves up no shots', () => {
  const verdicts = createRange({ cooldownMs: 100 }).fireAt(0, 9000, 9000, 9000, 9000)
  expect(verdicts).toEqual(['fired', 'fired', 'fired', 'fired', 'too-fast'])
})

test('one who pulls the trigger every 5 ms for 10 s gains only the 250 ms', () => {
  const verdicts = createRange({ cooldownMs: 100 }).fireAt(...Array.from({ length: 2001 }, (_, index) => index * 5))
  expect(verdicts.filter((verdict) => verdict === 'fired')).toHaveLength(103)
})

test.each([16, 1000 / 13, 100, 900])(
  'seed 21: an honest player who fires every %d ms and reloads loses no shot, though packets are held up to 240 ms',
  (cooldownMs) => {
    const dice = createDice(21)
    const { send, tick, clock, rewind, shooter } = createRange({ cooldownMs, magazine: 30, reloadMs: 1500 })
    const arrivalOf = (sentMs: number) => Math.max(clock.now, sentMs + dice.pick([0, 0, 5, 30, 240]))
    let sentMs = 0
    for (let magazine = 0; magazine < 20; magazine++) {
      for (let round = 0; round < 30; round++) send(arrivalOf(sentMs + round * cooldownMs))
      sentMs += 29 * cooldownMs
      clock.now = arrivalOf(sentMs)
      expect(rewind.reload(shooter)).toBe(true)
      sentMs += 1500
    }
    tick(clock.now + 500)
    expect(rewind.counters.shots).toEqual({ hit: 0, miss: 600, rejected: 0 })
  },
)

test('a magazine runs out, and a shot may come 250 ms before its reload could have ended', () => {
  const { fireAt, rewind, shooter } = createRange({ magazine: 2, reloadMs: 1000 })
  expect(rewind.reload(shooter)).toBe(false)
  expect(fireAt(0, 10, 20)).toEqual(['fired', 'fired', 'out-of-ammo'])
  expect(rewind.reload(shooter)).toBe(true)
  // Had it begun with the last shot, the reload would end at 1010.
  expect(fireAt(759, 760)).toEqual(['reloading', 'fired'])
  expect(rewind.components.Weapon.ammo[shooter]).toBe(1)
})

test.each([
  ["a client's costs its round, as it did on the client", (ms) => ({ echo: ms }), 2],
  ["a bot's costs none", undefined, 4],
])('of shots that are too fast, %s', (_, sightAt, ammo) => {
  const { fireAt, rewind, shooter } = createRange({ magazine: 5, cooldownMs: 1000 }, sightAt)
  expect(fireAt(0, 10, 20)).toEqual(['fired', 'too-fast', 'too-fast'])
  expect(rewind.components.Weapon.ammo[shooter]).toBe(ammo)
})

test('the game may hand out ammunition', () => {
  const { fireAt, rewind, shooter } = createRange({ magazine: 5, ammo: 0 })
  rewind.components.Weapon.ammo[shooter] = 1
  expect(fireAt(0, 10)).toEqual(['fired', 'out-of-ammo'])
})

test('swapping weapons does not cut a wait short', () => {
  const { fireAt, rewind, shooter } = createRange({ cooldownMs: 1000 })
  fireAt(0)
  rewind.equip(shooter, RIFLE)
  expect(fireAt(10, 750)).toEqual(['too-fast', 'fired'])
})

test('a shot is judged by the weapon in hand when it arrived', () => {
  const { spawn, runTo, tick, rewind, shooter } = createRange({ damage: 10 })
  spawn([0, 0, 10])
  runTo(50)
  rewind.fire(shooter, { origin: ORIGIN, direction: AHEAD })
  rewind.equip(shooter, { ...RIFLE, damage: 99 })
  expect(tick()[0].hits[0].damage).toBe(10)
})
