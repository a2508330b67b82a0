// The test room with balls of radius 11 cm that walk along x, and clients that aim at what they draw.
import { poseFromColumns } from 'bitecs-rewind'
import { defineProtocol } from 'bitecs-rewind/net'
import { createRandom } from '../../../demo/shooter/random.ts'
import { createInputLayout } from '../../../src/net/state/input.ts'
import { createClientPacket, readClientPacket } from '../../../src/net/wire/client-packet.ts'
import { addPlayer, columns, openRoom, TICK_MS } from '../room.ts'

export { TICK_MS }
export const RADIUS = 0.11

export const protocol = defineProtocol({
  name: 'balls',
  components: {
    Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.002 }],
    Rotation: [{ fields: ['x', 'y', 'z', 'w'], blend: 'quaternion', precision: 0.001 }],
    Look: [
      { fields: ['yaw'], blend: 'angle', precision: 0.001 },
      { fields: ['phase'], blend: 'phase', precision: 0.001 },
      { fields: ['clip'], blend: 'step', min: 0, max: 255 },
      { fields: ['weight'], blend: 'linear', precision: 0.01, min: 0, max: 1 },
    ],
    Bot: [],
  },
  input: { step: { min: -1, max: 1, precision: 0.1 }, count: { min: 0, max: 1e6 } },
})

export const blankPacket = () => createClientPacket(createInputLayout(protocol))

/** A client's packet of this protocol, or undefined. */
export function readPacket(bytes) {
  const packet = blankPacket()
  return readClientPacket(packet, bytes) ? packet : undefined
}

export const createComponents = (size = 256) => ({
  Position: columns(size, 'x', 'y', 'z'),
  Rotation: columns(size, 'x', 'y', 'z', 'w'),
  Look: columns(size, 'yaw', 'phase', 'clip', 'weight'),
  Bot: {},
})

export function seeded(seed) {
  const random = createRandom(seed)
  return () => random(0, 1)
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1]

const ball = {
  version: 1,
  bones: ['head'],
  hitboxes: [
    { bone: 'head', zone: 'head', shape: 'sphere', center: [0, 0, 0], radius: RADIUS },
    { bone: 'head', zone: 'body', shape: 'capsule', from: [0, -0.8, 0], to: [0, -1.4, 0], radius: 0.2 },
  ],
}

/** `rewind` holds further options of the plugin. The options that are not named here are the net server's. */
export async function createGame({
  viewDelayMs = 100,
  maxRewindMs = 500,
  rewind,
  startMs = 0,
  size = 256,
  columns: components = createComponents(size),
  ...options
} = {}) {
  const { Position } = components
  const game = await openRoom({
    startMs,
    rewind: { viewDelayMs, maxRewindMs, ...rewind },
    components,
    net: { protocol, ...options },
    body: (rewind) => rewind.defineRig(ball, poseFromColumns(Position)),
    figure: ['Position'],
    welcome(connection) {
      const eid = game.spawn(0, 3 * connection.id, 0)
      game.rewind.equip(eid, { damage: 10, range: 200, cooldownMs: 0, zones: { head: 4 } })
      connection.bind(eid)
    },
    applyInput({ entity, identity }, { step, count }) {
      if (entity !== undefined) Position.x[entity] += step
      identity.applied.push(count)
    },
  })
  game.addPlayer = (conditions = {}, more = {}) => {
    const own = { protocol, components: createComponents(size), frameMs: TICK_MS * 1.001 }
    const player = addPlayer(game, conditions, { ...own, ...more })
    return Object.assign(player, { applied: [], shootAt: (...aim) => shootAt(player, ...aim) })
  }
  game.join = (conditions, more) => game.admit(game.addPlayer(conditions, more))
  return game
}

/** Shoots from a player's predicted place at a drawn entity's head, off its centre by `across` and `up`. */
function shootAt({ client, components }, eid, across = 0, up = 0) {
  const { x, y, z } = components.Position
  const [own, target] = [client.entity, client.toClient(eid)]
  const origin = [client.pendingInputs.reduce((sum, { step }) => sum + step, x[own]), y[own], z[own]]
  const to = [x[target] + across - origin[0], y[target] + up - origin[1], z[target] - origin[2]]
  return client.fire({ origin, direction: to.map((part) => part / Math.hypot(...to)) })
}

/** A channel whose datagrams pass through `up` and `down`, which each get the bytes and a way to pass bytes on. */
export const tap =
  ({ up = (bytes, pass) => pass(bytes), down = (bytes, pass) => pass(bytes) }) =>
  (inner) => {
    const outer = { ...inner, send: (bytes) => up(bytes.slice(), inner.send), close: inner.close }
    inner.onMessage = (bytes) => down(bytes, (passed) => outer.onMessage?.(passed))
    inner.onClose = () => outer.onClose?.()
    return outer
  }

export const upTo = (count) => Array.from({ length: count }, (_, index) => index + 1)

/** Has an entity strafe along x at 6 m/s, turning at random. */
export function strafe(game, eids, seed = 1) {
  const random = seeded(seed)
  const speeds = eids.map(() => 6)
  const { x } = game.components.Position
  game.move = () => {
    for (const [index, eid] of eids.entries()) {
      if (random() < 0.03 || x[eid] * Math.sign(speeds[index]) > 4) speeds[index] *= -1
      x[eid] += speeds[index] / 60
    }
  }
}

/** Has a player fire every few frames at points spread over a drawn head, and returns a way to count the outcome. */
export function shootHeads(player, target, everyFrames = 7) {
  const random = seeded(5)
  let frames = 0
  player.frame = () => {
    player.client.input({ step: 0, count: 0 })
    if (++frames % everyFrames !== 0) return
    const [radius, angle] = [RADIUS * Math.sqrt(random()), 2 * Math.PI * random()]
    player.shootAt(target, radius * Math.cos(angle), radius * Math.sin(angle))
  }
}

export const confirmedShare = (verdicts) =>
  verdicts.filter(({ hits }) => hits[0]?.zone === 'head').length / verdicts.length

/** For `tap`: holds datagrams while `isHeld`, and then passes them on in order. */
export const holdWhile = (game, isHeld) => {
  const held = []
  const release = () => {
    if (isHeld()) game.clock.at(game.clock.now() + 1, release)
    else for (const task of held.splice(0)) task()
  }
  return (bytes, pass) => {
    if (!isHeld() && held.length === 0) pass(bytes)
    else if (held.push(() => pass(bytes)) === 1) release()
  }
}
