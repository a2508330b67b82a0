import { expect, test } from 'vitest'
import { addFighter } from '../../../demo/arena/server/fighters.ts'
import { SPAWNS } from '../../../demo/arena/shared/level.ts'
import { openRoom } from './room.ts'

test.each([
  ['  Zoë\n\tÅ ', 'Zoë Å'],
  ['<b>hi</b>', '<b>hi</b>'],
  ['\u202eabc', 'abc'],
  ['🙂'.repeat(2000), '🙂'.repeat(16)],
  [' ', 'Player 1'],
])('a typed name becomes one short line (%#)', async (typed, shown) => {
  const room = await openRoom(50)
  const { game } = await room.join()
  game.send({ type: 'name', name: typed })
  room.play(1500)
  expect(game.scores.at(-1).name).toBe(shown)
})

test('a message that the arena does not know changes nothing', async () => {
  const room = await openRoom(50)
  const { game, link } = await room.join()
  for (const junk of [
    null,
    7,
    [],
    { type: 'rule', rule: 'best' },
    { type: 'cover', isOn: 1 },
    { type: 'name' },
    { type: 'spectate', entity: 1e9 },
    { type: 'spectate', entity: 'me' },
    { type: 'link', latencyMs: 1e9, jitterMs: 0, loss: 0 },
  ])
    game.send(junk)
  room.play(500)
  expect(room.arena.net.connections[0].rule).toBe('echo')
  expect(room.arena.rewind.fairness.coverProtection).toBe(false)
  expect(game.client.watching).toBeUndefined()
  expect(link.conditions.upMs).toBe(0)
  expect(game.scores.at(-1).name).toBe('Player 1')
})

test('a player who renames 300 times in a second costs the others five messages', async () => {
  const room = await openRoom()
  const [renamer, other] = [await room.join(), await room.join()]
  let count = 0
  other.messages.length = 0
  room.play(1000, () => {
    for (let index = 0; index < 5; index++) renamer.game.send({ type: 'name', name: `n${count++}` })
  })
  expect(other.messages.length).toBeLessThanOrEqual(5)
  expect(other.game.scores.at(-2).name).toMatch(/^n\d+$/)
})

test('each rule of the room ends when the player who set it leaves, whoever has changed another since', async () => {
  const room = await openRoom(100)
  const [first, second] = [await room.join(), await room.join()]
  second.game.send({ type: 'cover', isOn: true })
  room.play(200)
  first.game.send({ type: 'fog', isOn: false })
  room.play(200)
  second.game.client.close()
  room.play(500)
  expect(first.game.rules).toEqual({ cover: false, fog: false })
  expect(room.arena.rewind.fairness.coverProtection).toBe(false)
})

test('eight players who stand still are at least two metres apart', async () => {
  const { arena } = await openRoom()
  const { x, z } = arena.components.Position
  const eids = Array.from({ length: 8 }, () => addFighter(arena, '', 1, SPAWNS))
  const gaps = eids.flatMap((a, index) => eids.slice(0, index).map((b) => Math.hypot(x[a] - x[b], z[a] - z[b])))
  expect(Math.min(...gaps)).toBeGreaterThan(2)
})

test('two players see each other, and one who leaves is gone with its score and its reports', async () => {
  const room = await openRoom(50)
  const [first, second] = [await room.join(100), await room.join(100)]
  const playersSeenBy = ({ game }) =>
    game.picture.figures.filter(({ isBot }) => !isBot).map(({ model }) => model.position.toArray())
  expect(playersSeenBy(first)).toEqual([[-4, 0, 9.5]])
  expect(playersSeenBy(second)).toEqual([[0, 0, 8]])

  second.game.isTriggerHeld = true
  room.play(300)
  expect(room.reports.fileAt(`${second.reportsPath}1`)).toBeDefined()
  expect(room.reports.fileAt(`${first.reportsPath}1`)).toBeUndefined()

  second.game.client.close()
  room.play(1000)
  expect(playersSeenBy(first)).toEqual([])
  expect(first.game.scores).toHaveLength(6)
  expect(room.reports.fileAt(`${second.reportsPath}1`)).toBeUndefined()
})
