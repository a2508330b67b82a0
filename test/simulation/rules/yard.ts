// The game that the cheat plays. It runs to and fro along x, and jumps. Everyone else stands still. Lengths are in metres.
import { defineProtocol } from 'bitecs-rewind/net'

export const TICK_MS = 1000 / 60
export const VIEW_DELAY_MS = 100
export const WINDOW_MS = 500
export const HEIGHT = 1.8
export const SPEED = 6
/** How far the cheat can run, either way. */
const TRACK = 2
const JUMP_SPEED = 5
const GRAVITY = 15
export const JUMP_MS = (2000 * JUMP_SPEED) / GRAVITY

export const WEAPONS = {
  rifle: { damage: 10, range: 99, cooldownMs: 100, penetration: { wood: 0.5 } },
  shotgun: { damage: 5, range: 40, cooldownMs: 200, magazine: 2, reloadMs: 2500, pellets: 3, spreadDegrees: 1 },
  knife: { damage: 50, range: 1.5, cooldownMs: 400, radius: 0.3 },
}

export const WALLS = [
  { center: [0, -0.5, 0], halfExtents: [99, 0.5, 99] },
  { center: [0, 5, 12], halfExtents: [90, 5, 0.1], material: 'wood' },
  // Too high for a jumping player to shoot over.
  { center: [4, 1.7, 0], halfExtents: [0.1, 1.7, 3], material: 'stone' },
]

/** What the cheat may aim at. */
export const PLACES = {
  player: [-12, 0, 0],
  door: [-8, 0, -8],
  sky: [0, 50, -20],
  /** Far behind the wooden wall, which the rifle pierces. */
  hidden: [0, 0, 32],
  /** Behind the stone wall, but in sight of a high camera. */
  sheltered: [10, 0, 0],
  /** A step beyond the knife's reach. */
  near: [0, 0, -3],
}

export const protocol = defineProtocol({
  name: 'yard',
  components: {
    Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.001 }],
    Life: [{ fields: ['number', 'isDead'], blend: 'step' }],
  },
  /** `count` numbers the inputs from 1, so it is 0 in one that the server made up. */
  input: { run: { min: -1, max: 1 }, jump: { min: 0, max: 1 }, count: { min: 0, max: 8191 } },
})

const columns = (...names) => Object.fromEntries(names.map((name) => [name, new Float64Array(128)]))

export const createComponents = () => ({ Position: columns('x', 'y', 'z'), Life: columns('number', 'isDead') })

/** Applies one input to `body`, which is `{ x, y, riseSpeed }`. */
export function move(body, { run, jump }) {
  const seconds = TICK_MS / 1000
  body.x = Math.min(Math.max(body.x + run * SPEED * seconds, -TRACK), TRACK)
  if (body.y === 0) body.riseSpeed = jump * JUMP_SPEED
  body.y = Math.max(body.y + body.riseSpeed * seconds, 0)
  body.riseSpeed -= GRAVITY * seconds
}
