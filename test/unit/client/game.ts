// The test room with clients that predict: figures that walk at 6 m/s, turn, and shoot.
import { humanoid, poseFromColumns } from 'bitecs-rewind'
import { defineProtocol } from 'bitecs-rewind/net'
import { addPlayer, columns, openRoom } from '../room.ts'

export const SPEED = 6
export const MOBILE = { upMs: 70, downMs: 50, jitterMs: 25, loss: 0.1 }
export const STEADY = { upMs: 50, downMs: 50 }
export const rig = humanoid({ height: 1.8 })

const place = { min: -100, max: 100, precision: 0.01 }
const count = { min: 0, max: 1e6 }

export const protocol = defineProtocol({
  name: 'figures',
  components: {
    Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.001 }],
    Rotation: [{ fields: ['x', 'y', 'z', 'w'], blend: 'quaternion', precision: 0.0001 }],
    State: [
      { fields: ['yaw'], blend: 'angle', precision: 0.001 },
      { fields: ['count'], blend: 'step' },
    ],
    Rocket: [],
  },
  input: { x: { min: -1, max: 1 }, turn: { min: -1, max: 1 } },
  events: {
    tracer: { fields: { x: place, count } },
    kill: { reliable: true, fields: { count, killer: 'entity' } },
    step: { to: 'others' },
    ammo: { to: 'owner', fields: { count } },
    ping: { to: 'team', reliable: true },
  },
})

const SIZE = 2048
const createComponents = () => ({
  Position: columns(SIZE, 'x', 'y', 'z'),
  Rotation: columns(SIZE, 'x', 'y', 'z', 'w'),
  State: columns(SIZE, 'yaw', 'count'),
  Rocket: {},
})

export function walk({ Position, Rotation, State }, eid, { x, turn }) {
  Position.x[eid] += (x * SPEED) / 60
  State.yaw[eid] += turn * 0.1
  Rotation.y[eid] = Math.sin(State.yaw[eid] / 2)
  Rotation.w[eid] = Math.cos(State.yaw[eid] / 2)
}

/** `rewind` holds further options of the plugin. The options that are not named here are the net server's. */
export async function createGame({ weapons, occluder, viewDelayMs = 100, rewind, move = walk, ...options } = {}) {
  const components = createComponents()
  const { Position, Rotation } = components
  const game = await openRoom({
    rewind: { viewDelayMs, occluder, ...rewind },
    components,
    net: { protocol, ...options },
    body: (rewind) => rewind.defineRig(rig, poseFromColumns(Position, Rotation)),
    figure: ['Position', 'Rotation', 'State'],
    welcome(connection) {
      connection.bind(game.spawn(0, 0, 3 * (connection.id - 1)))
      if (weapons) game.rewind.equip(connection.entity, weapons)
    },
    applyInput({ entity }, input) {
      if (entity !== undefined) move(components, entity, input)
    },
  })
  const { spawn, run } = game
  return Object.assign(game, {
    /** The damage step. */
    damage: () => {},
    afterHits: () => game.damage(),
    spawn(...place) {
      const eid = spawn(...place)
      Rotation.w[eid] = 1
      return eid
    },
    /** Also throws the first error that the server or a client reported. */
    async run(ms) {
      await run(ms)
      if (game.errors.length > 0) throw game.errors.splice(0)[0]
    },
    join: (conditions = STEADY, more = {}) => game.admit(addPredictingPlayer(game, move, conditions, more)),
  })
}

function addPredictingPlayer(game, move, conditions, { predict, ...more }) {
  const components = createComponents()
  const note = (name) => (event) => {
    player.events.push({ name, ...event })
    player.onEvent(event)
  }
  const steps = {
    controls: () => player.controls,
    move: (eid, input) => move(components, eid, input),
    shoot: (eid) => player.shoot(eid),
  }
  const player = addPlayer(game, conditions, {
    protocol,
    components,
    frameMs: 1000 / 144,
    predict: more.replica ? undefined : { ...steps, ...predict },
    onEvent: Object.fromEntries(Object.keys(protocol.events).map((name) => [name, note(name)])),
    onLaunch: note('launch'),
    onClose: (reason) => player.closes.push(reason),
    onError: (error) => game.errors.push(error),
    ...more,
  })
  return Object.assign(player, {
    controls: { x: 0, turn: 0 },
    events: [],
    shoot: () => {},
    onEvent: () => {},
    /** Runs after each update in which the player has an entity, as a renderer would. */
    render: () => {},
    frame() {
      if (player.client.entity !== undefined) player.render()
    },
  })
}

/** Notes a value after each of a player's frames. */
export function film(player, read = () => player.sees(player.eid)) {
  const values = []
  player.render = () => values.push(read())
  return values
}

export const stepsOf = (values) => values.slice(1).map((value, index) => value - values[index])
