// The rule Knowledge: a client learns no more than an honest one would in its place, on the slowest link in the window.
import { addComponent, addEntity, removeEntity } from 'bitecs'
import { humanoid, poseFromColumns } from 'bitecs-rewind'
import { defineProtocol, type VirtualClock } from 'bitecs-rewind/net'
import { expect, test } from 'vitest'
import { MAX_HOLD_MS, writeClientPacket } from '../../../src/net/wire/client-packet.ts'
import { holdWhile, protocol, readPacket, tap } from '../net/game.ts'
import { behindWall, FLOOR, WALL } from './wall.ts'

const teleport = ({ game, x, z }, eid, toX, toZ) => {
  x[eid] = toX
  z[eid] = toZ
  game.rewind.teleport(eid)
}

test.each([
  ['joins', () => {}],
  ['dies', ({ game, own }) => game.rewind.kill(own)],
  ['respawns', ({ game, own }) => game.rewind.respawn(own)],
  ['teleports', (room) => teleport(room, room.own, 1, -5)],
  ['loses its hitboxes', ({ game, own }) => game.rewind.untrack(own)],
  ['loses its body', ({ game, own }) => removeEntity(game.world, own)],
  ['is given a new body', ({ game, player }) => player.connection.bind(game.spawn(0, 3, 1))],
  ['is pushed into the wall', ({ z, own }) => (z[own] = 10)],
  ['runs ten times too fast', ({ game, z, own }) => (game.move = () => (z[own] = Math.max(z[own] - 1, -60)))],
  ['has a position that is not a number', ({ x, own }) => (x[own] = NaN)],
  ['has an enemy whose position is not a number', ({ x, enemy }) => (x[enemy] = NaN)],
  ['kills the enemy', ({ game, enemy }) => game.rewind.kill(enemy)],
  ['has an enemy who teleports', (room) => teleport(room, room.enemy, 2, 30)],
  [
    'has an enemy who is moved after the tick is recorded',
    (room) => room.game.next(() => teleport(room, room.enemy, 2, 60)),
  ],
])('a player who %s is never sent the enemy behind the wall', async (_, act) => {
  const room = await behindWall({ boxes: [FLOOR, { ...WALL, halfExtents: [5, 3, 0.5] }] })
  act(room)
  await room.game.run(1500)
  expect(room.everDrawn).toContain(room.own)
  expect(room.everDrawn).not.toContain(room.enemy)
})

test('nor is one whose position is not a number, while another player sees that enemy', async () => {
  const room = await behindWall()
  const other = await room.game.join()
  teleport(room, other.connection.entity, 0, 15)
  room.x[room.own] = NaN
  await room.game.run(1500)
  expect(other.sees(room.enemy)).toBe(0)
  expect(room.everDrawn).not.toContain(room.enemy)
})

test('nor is one whose link is far past the window, though one who could run round in the window is', async () => {
  const { game, enemy, everDrawn } = await behindWall({ link: { upMs: 300, downMs: 300 }, maxRewindMs: 300 })
  // The window leaves 200 ms, in which the player runs 1.2 m. The 600 ms of its link would be 3.6 m.
  const [near, far] = [game.spawn(9, 3, 20), game.spawn(7, 3, 20)]
  await game.run(3000)
  expect([enemy, far, near].map((eid) => everDrawn.has(eid))).toEqual([false, false, true])
})

test.each([
  ['holds its packets for 2 s', (game, since) => holdWhile(game, () => game.clock.now() - since() < 2000)],
  ['sends nothing more', (game, since) => (bytes, pass) => game.clock.now() < since() && pass(bytes)],
  [
    'sends one packet in twenty',
    (_, __, count = 0) =>
      (bytes, pass) =>
        count++ % 20 === 0 && pass(bytes),
  ],
])('a client that %s gains no more than the window', async (_, makeUplink) => {
  let uplink = (bytes, pass) => pass(bytes)
  const more = { wrap: tap({ up: (bytes, pass) => uplink(bytes, pass) }) }
  const { game, enemy, everDrawn } = await behindWall({ more, maxRewindMs: 300 })
  const [far, open] = [game.spawn(7, 3, 20), game.spawn(12, 3, 20)]
  const since = game.clock.now()
  uplink = makeUplink(game, () => since)
  await game.run(4000)
  expect([enemy, far, open].map((eid) => everDrawn.has(eid))).toEqual([false, false, true])
})

test.each([
  ['gives no round trip', (packet) => (packet.holdMs = MAX_HOLD_MS)],
  ['says that it lost nearly every snapshot', (packet) => (packet.acks.mask = 0)],
])('a client that %s from the start gains no more than the window', async (_, forge) => {
  let forged = 0
  const up = (bytes, pass) => {
    const packet = readPacket(bytes)
    if (!packet) return pass(bytes)
    forge(packet)
    forged++
    pass(writeClientPacket(packet).slice())
  }
  const { game, enemy, everDrawn } = await behindWall({ more: { wrap: tap({ up }) }, maxRewindMs: 300 })
  const [far, open] = [game.spawn(7, 3, 20), game.spawn(12, 3, 20)]
  await game.run(4000)
  expect(forged).toBeGreaterThan(50)
  expect([enemy, far, open].map((eid) => everDrawn.has(eid))).toEqual([false, false, true])
})

test('a teleport out of sight does not tell where to, and one into sight does not tell where from', async () => {
  const room = await behindWall()
  const { game, enemy, player } = room
  const places = new Set()
  player.frame = () => places.add(player.sees(enemy))
  for (const toX of [30, 1, 40, 2]) {
    teleport(room, enemy, toX, 20)
    await game.run(600)
  }
  expect([...places]).toEqual([undefined, 30, 40])
})

test('bones that follow a teleport a tick late do not give away where it went', async () => {
  const room = await behindWall()
  const { game, enemy, everDrawn, x, y, z } = room
  const bones = { x: x.slice(), y, z: z.slice() }
  game.rewind.track(enemy, game.rewind.defineRig(humanoid({ height: 1.8 }), poseFromColumns(bones)))
  game.afterHits = () => (bones.z[enemy] = z[enemy])
  await game.run(200)
  teleport(room, enemy, 0, 90)
  await game.run(500)
  expect(everDrawn).not.toContain(enemy)
})

/** Spawns a thing with no hitboxes. */
function spawnThing({ game, x, y, z }, toX, toZ) {
  const eid = addEntity(game.world)
  addComponent(game.world, eid, game.components.Position)
  x[eid] = toX
  y[eid] = 3
  z[eid] = toZ
  return eid
}

/** Has an entity fire a rocket that flies along x at 30 m/s. */
function launchRocket(room, shooter) {
  const { game, x, z } = room
  const rocket = spawnThing(room, x[shooter], z[shooter])
  const { time } = game.rewind
  game.server.launch(rocket, { shooter, time, origin: [x[shooter], 3, z[shooter]], projectiles: [{ time }] })
  game.move = () => (x[rocket] += 0.5)
  return rocket
}

test("a hidden enemy's rocket is first drawn as it comes into sight, and a seen enemy's from the start", async () => {
  const room = await behindWall()
  async function firstPlaceOf(shooter) {
    let rocket: number
    let first: number
    room.game.next(() => (rocket = launchRocket(room, shooter)))
    room.player.frame = () => (first ??= rocket && room.player.sees(rocket))
    await room.game.run(1000)
    return first
  }
  // The wall's edge lines up with 10.
  expect(await firstPlaceOf(room.enemy)).toBeGreaterThan(8.5)
  const seen = room.game.spawn(-12, 3, 20)
  await room.game.run(500)
  expect(await firstPlaceOf(seen)).toBeLessThan(-11)
})

test('what an enemy carries is hidden and shown with it', async () => {
  const room = await behindWall()
  const flag = spawnThing(room, 0, 20)
  room.game.server.replicate(flag)
  room.game.server.attach(flag, room.enemy)
  await room.game.run(500)
  expect(room.everDrawn).not.toContain(flag)
  teleport(room, room.enemy, 30, 20)
  expect(await room.isSent(flag)).toBe(true)
})

test.each(['before', 'after'])(
  'a body that comes and goes between two records, tracked %s its event, is heard only if seen',
  async (order) => {
    const noisy = defineProtocol({
      ...protocol,
      events: { scream: { reliable: true, fields: { x: { min: 0, max: 99 } } } },
    })
    const heard = []
    const more = { protocol: noisy, onEvent: { scream: ({ x }) => heard.push(x) } }
    const room = await behindWall({ protocol: noisy, more })
    const { game } = room
    const rig = game.rewind.defineRig(humanoid({ height: 1.8 }), poseFromColumns(game.components.Position))
    await game.run(500)
    game.next(() => {
      for (const x of [0, 30]) {
        const eid = spawnThing(room, x, 20)
        game.server.replicate(eid)
        if (order === 'before') game.rewind.track(eid, rig)
        game.server.emit('scream', eid, { x })
        if (order === 'after') game.rewind.track(eid, rig)
        removeEntity(game.world, eid)
      }
    })
    await game.run(1000)
    expect(heard).toEqual([30])
  },
)

test('whatever hidden enemies do, a client gets the same bytes at the same moments', async () => {
  const noisy = defineProtocol({ ...protocol, events: { shout: {}, scream: { reliable: true } } })
  async function overhear(isBusy) {
    const packets = []
    let clock: VirtualClock
    const down = (bytes, pass) => {
      if (clock) packets.push(`${clock.now()} ${bytes}`)
      pass(bytes)
    }
    // The budget is tight, so that anything that took room from the others would show.
    const more = { protocol: noisy, wrap: tap({ down }) }
    const room = await behindWall({ protocol: noisy, bytesPerSecond: 6000, more })
    const { game, enemy, x, z } = room
    const crowd = Array.from({ length: 60 }, (_, index) => game.spawn(index - 30, 3, -10))
    await game.run(500)
    clock = game.clock
    let ticks = 0
    game.move = () => {
      ticks++
      for (const eid of crowd) z[eid] = -10 + 2 * Math.sin(eid * ticks)
      if (!isBusy) return
      x[enemy] = Math.sin(ticks / 10)
      game.server.emit(ticks % 2 ? 'shout' : 'scream', enemy)
      if (ticks % 20 === 0) game.rewind[ticks % 40 ? 'kill' : 'respawn'](enemy)
      if (ticks % 25 !== 0) return
      const [friend, rocket] = [game.spawn(0, 3, 25), spawnThing(room, 0, 21)]
      const { time } = game.rewind
      game.server.launch(rocket, { shooter: enemy, time, origin: [0, 3, 20], projectiles: [{ time }] })
      for (const eid of [friend, rocket]) {
        game.server.emit('scream', eid)
        if (ticks % 50 === 0) game.next(() => removeEntity(game.world, eid))
      }
    }
    await game.run(2000)
    expect(game.errors).toEqual([])
    return packets
  }
  const quiet = await overhear(false)
  expect(quiet.length).toBeGreaterThan(40)
  expect(await overhear(true)).toEqual(quiet)
})
