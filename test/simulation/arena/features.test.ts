import { describe, expect, test } from 'vitest'
import { explainLoss } from '../../../demo/arena/client/game/explain.ts'
import { headOf } from '../../../demo/arena/client/game/figures.ts'
import { nameOf } from '../../../demo/arena/client/game/game.ts'
import { anglesTo } from '../../../demo/arena/shared/aim.ts'
import { readVector } from '../../../demo/arena/shared/components.ts'
import { SPAWNS } from '../../../demo/arena/shared/level.ts'
import { openRoom } from '../../unit/arena/room.ts'

const FRAME_MS = 1000 / 30

const figureOf = ({ game }, { eid }) => game.picture.figures.find((each) => game.client.toServer(each.eid) === eid)

test('at 200 ms a player rides the lift, is drawn on its deck, takes the launcher from the gallery, and loses it by dying', async () => {
  const room = await openRoom(FRAME_MS)
  const { game, eid } = await room.join(200)
  const { components, lift, rewind } = room.arena
  const names = () => game.shooter.arsenal.weapons.map(({ name }) => name)
  room.play(9000, () => components.Position.y[lift] < 0.05)
  room.place(eid, 7.7, -3.5, 0.05)
  room.play(800)

  const gaps = []
  room.play(5000, () => {
    const deck = game.picture.components.Position.y[game.picture.lift]
    gaps.push(Math.abs(game.eye.y - 1.65 - deck))
    return deck > 3.199
  })
  expect(game.eye.y).toBeCloseTo(4.85, 1)
  expect(Math.max(...gaps)).toBeLessThan(0.02)

  expect(game.picture.pickup).toBeDefined()
  game.input.right = -1
  room.play(2200)
  game.input.right = 0
  expect([names(), game.shooter.arsenal.held]).toEqual([['Rifle', 'Shotgun', 'Rockets'], 2])
  expect(game.picture.pickup).toBeUndefined()

  components.Fighter.health[eid] = 0
  rewind.kill(eid)
  room.play(1000)
  expect([names(), game.health]).toEqual([['Rifle', 'Shotgun'], 100])
})

test('a rocket shows at once, explodes once on each screen, and its blast spares the shooter and the shielded', async () => {
  const room = await openRoom(FRAME_MS)
  const [shooter, near, shielded] = [await room.join(200), await room.join(), await room.join()]
  room.place(shooter.eid, 0, -3.5, 3.2)
  room.place(near.eid, 1.5, 9)
  room.place(shielded.eid, -1.5, 9)
  shielded.game.send({ type: 'study', isOn: true })
  room.play(800)
  const { game } = shooter
  Object.assign(game.input, anglesTo(game.eye, game.eye.clone().set(0, 0, 9)))
  room.play(100)
  game.fire()
  room.play(1)
  expect(game.picture.rockets).toHaveLength(1)
  room.play(1300)

  const impact = { point: [expect.closeTo(0, 1), expect.closeTo(0, 1), expect.closeTo(9, 1)] }
  expect(shooter.impacts).toMatchObject([impact])
  expect(near.impacts).toMatchObject([impact])
  expect([game.picture.rockets, game.shots]).toEqual([[], []])
  const healths = [shooter, near, shielded].map(({ eid }) => room.arena.components.Fighter.health[eid])
  // The nearer foot is about 1.3 m from a blast that does 70 at its centre and none at 3.5 m.
  expect(healths).toEqual([100, expect.toSatisfy((health) => health > 50 && health < 62), 100])
})

describe('watching', () => {
  test('a kill-cam shows the killing shot on the victim’s own head, and then play goes on', async () => {
    const room = await openRoom(FRAME_MS)
    const [killer, victim] = [await room.join(200), await room.join(100)]
    room.arena.components.Fighter.health[victim.eid] = 1
    room.play(2000)
    Object.assign(killer.game.input, anglesTo(killer.game.eye, headOf(figureOf(killer, victim))))
    room.play(100)
    killer.game.fire()
    const { game, watchedShots } = victim
    room.play(3500, () => watchedShots.length > 0)

    expect(game.client.watching.agoMs).toBe(2000)
    expect(nameOf(game, game.client.watching.entity)).toBe('Player 1')
    expect(game.eye.distanceTo(killer.game.eye)).toBeLessThan(0.01)
    const head = anglesTo(game.eye, headOf(figureOf(victim, victim)))
    expect(game.look).toEqual({ yaw: expect.closeTo(head.yaw, 1), pitch: expect.closeTo(head.pitch, 1) })
    expect(watchedShots).toMatchObject([{ hits: [{ zone: 'head' }] }])
    room.play(1000)
    expect([game.client.watching, game.health]).toEqual([undefined, 100])
  })

  test('a spectator goes from fighter to fighter, cannot be hurt, and is back in play when its subject leaves', async () => {
    const room = await openRoom(50)
    const [{ game, eid }, other] = [await room.join(100), await room.join()]
    const { components, rewind } = room.arena
    const names = Array.from({ length: 6 }, () => {
      game.spectate(true)
      room.play(500)
      return nameOf(game, game.client.watching.entity)
    })
    expect(names).toEqual(['Tick', 'Jitter', 'Packet', 'Lerp', 'Delta', 'Player 2'])
    expect(rewind.components.Hitbox.invulnerable[eid]).toBe(1)
    other.game.client.close()
    room.play(600)
    expect([game.client.watching, rewind.components.Hitbox.invulnerable[eid]]).toEqual([undefined, 0])
    expect(game.eye.z).toBeCloseTo(readVector(components.Position, eid).z)
  })
})

test('at every spawn the fog withholds both bots behind the gate, until it is switched off; and their speed is never sent', async () => {
  const room = await openRoom(50)
  const { game, eid } = await room.join(200)
  const sent = () => game.picture.figures.map((figure) => nameOf(game, figure.eid))
  const seen = new Set()
  for (const [x, z] of SPAWNS) {
    room.place(eid, x, z)
    room.play(2500, () => sent().forEach((name) => void seen.add(name)))
  }
  expect([...seen].sort()).toEqual(['Jitter', 'Packet', 'Tick'])
  game.send({ type: 'fog', isOn: false })
  room.play(600)
  expect(sent()).toHaveLength(5)
  const { components, figures } = game.picture
  expect(figures.map(({ eid }) => components.Motion.x[eid])).toEqual([0, 0, 0, 0, 0])
})

test('on WebSocket at 20% loss and 500 ms, a player who is cut off is told that the sliders did it', async () => {
  const room = await openRoom(100)
  const { game, link, closes } = await room.join(0, {}, 'websocket')
  game.send({ type: 'link', latencyMs: 500, jitterMs: 0, loss: 0.2 })
  room.play(3000)
  // A stall this long comes by chance every few minutes, which is too long to wait for.
  link.set({ loss: 1 })
  room.play(11_000, () => closes.length > 0)
  const [{ reason, transport }] = closes
  expect(explainLoss(reason, { transport, loss: 0.2 }).title).toBe('The sliders cut you off')
  expect(explainLoss('shutdown', { transport, loss: 0.2 }).title).toBe('Lost the server')
})
