// The server runs this for each input that arrives, and the client for each input that the server has yet to apply.
import { MathUtils, Vector3 } from 'three'
import { type Components, readVector, writeVector } from './components.ts'
import { HALF_SIZE, SOLIDS } from './level.ts'
import { DOOR, LIFT } from './machines.ts'
import { type Input, TICK_MS, TICK_RATE } from './protocol.ts'
import type { Face, Solid } from './solid.ts'

/** In metres a second. A jump lands between two ticks: on one, rounding would decide which, and upset the prediction. */
export const SPEED = { walk: 1.8, run: 5, dash: 13, jump: 6.9 }
/** In ticks from the start of a dash: when it ends, and when the next may start. */
export const DASH = { ticks: 10, cooldownTicks: 90 }
const GRAVITY = 20
/** Someone on the ground is pressed down at this speed, so as to follow a ramp instead of hopping down it. */
const CLING_SPEED = 2
/** How quickly the speed follows the keys, a second. */
const GRIP = { ground: 14, air: 3 }
const BODY = { radius: 0.4, height: 1.8, eyeHeight: 1.65, stepHeight: 0.1 }
/** A face can be stood on if its normal has at least this much of "up". */
const LEAST_FLATNESS = 0.7
/** Someone who jumps on the lift is still on board, up to this far above its deck. */
const LIFT_HEADROOM = 1.5
const ORIGIN = new Vector3()
const UP = new Vector3(0, 1, 0)

/** A fighter's movement, while one tick of it is worked out. */
interface Body {
  feet: Vector3
  velocity: Vector3
  isGrounded: boolean
}

/** What a step depends on, besides the fighter. */
export interface Surroundings {
  components: Components
  /** The server's time, which places the door. */
  timeMs: number
  /** The lift's entity. A step takes it to be standing still, and the server carries its riders afterwards. */
  lift: number | undefined
}

/** Moves a living fighter by one tick of input. */
export function move({ components, timeMs, lift }: Surroundings, eid: number, input: Input): void {
  const { Position, Motion, Look, Fighter } = components
  if (Fighter.health[eid] === 0) return
  Look.yaw[eid] = input.yaw
  Look.pitch[eid] = input.pitch

  const velocity = steer(components, eid, input)
  const feet = readVector(Position, eid).addScaledVector(velocity, 1 / TICK_RATE)
  const body = { feet, velocity, isGrounded: false }
  // The machines go first, so that they can never push anyone into a wall.
  pushOut(body, DOOR.solid, DOOR.placeAt(timeMs))
  if (lift !== undefined) pushOut(body, LIFT.solid, readVector(Position, lift))
  for (const solid of SOLIDS) pushOut(body, solid, ORIGIN)
  // A leap from the gallery could clear the outer walls.
  for (const axis of ['x', 'z'] as const)
    feet[axis] = MathUtils.clamp(feet[axis], BODY.radius - HALF_SIZE, HALF_SIZE - BODY.radius)

  writeVector(Position, eid, feet)
  writeVector(Motion, eid, velocity)
  Motion.grounded[eid] = Number(body.isGrounded)
}

/** Counts down to the next dash, and returns the velocity that the keys and gravity give for this tick. */
function steer({ Motion }: Components, eid: number, { forward, right, yaw, walk, jump, dash }: Input): Vector3 {
  const isGrounded = Motion.grounded[eid] === 1
  const way = new Vector3(right, 0, -forward).clampLength(0, 1)
  const velocity = readVector(Motion, eid)
  const rise = isGrounded ? (jump ? SPEED.jump : -CLING_SPEED) : velocity.y - GRAVITY / TICK_RATE

  Motion.dashWait[eid] = Math.max(0, Motion.dashWait[eid] - 1)
  if (dash && Motion.dashWait[eid] === 0) {
    Motion.dashWait[eid] = DASH.cooldownTicks
    if (way.length() === 0) way.z = -1
    velocity.copy(way.applyAxisAngle(UP, yaw).setLength(SPEED.dash))
  } else if (Motion.dashWait[eid] <= DASH.cooldownTicks - DASH.ticks) {
    const wanted = way.applyAxisAngle(UP, yaw).multiplyScalar(walk ? SPEED.walk : SPEED.run)
    velocity.lerp(wanted, (isGrounded ? GRIP.ground : GRIP.air) / TICK_RATE)
  }
  return velocity.setY(rise)
}

/** How far a body's box, with its feet at `feet`, reaches past the plane of a face. */
function depthPast({ normal, constant }: Face, feet: Vector3): number {
  const reach = BODY.radius * (Math.abs(normal.x) + Math.abs(normal.z)) + BODY.height * Math.max(0, -normal.y)
  return constant + reach - normal.dot(feet)
}

const isFloor = ({ normal }: Face): boolean => normal.y >= LEAST_FLATNESS

/** Takes a body out of a solid that stands at `place`: up a low step if there is one, and else by the shortest way. */
function pushOut(body: Body, { faces }: Solid, place: Vector3): void {
  const feet = body.feet.clone().sub(place)
  if (faces.some((face) => depthPast(face, feet) <= 0)) return
  const byDepth = faces.toSorted((a, b) => depthPast(a, feet) - depthPast(b, feet))
  const face = byDepth.find((each) => isFloor(each) && depthPast(each, feet) <= BODY.stepHeight) ?? byDepth[0]
  const { normal } = face
  if (isFloor(face)) {
    // Straight up, so that nobody slides down a ramp.
    body.feet.y += depthPast(face, feet) / normal.y
    body.isGrounded ||= body.velocity.y <= 0
    body.velocity.y = Math.max(0, body.velocity.y)
  } else {
    body.feet.addScaledVector(normal, depthPast(face, feet))
    body.velocity.addScaledVector(normal, Math.max(0, -normal.dot(body.velocity)))
  }
}

/** Whether a fighter stands on the lift, or has jumped from it and is still over it. */
export function isOnLift({ Position }: Components, eid: number, lift: number): boolean {
  const { x, y, z } = readVector(Position, eid).sub(readVector(Position, lift))
  const reach = LIFT.solid.bounds.max.x + BODY.radius
  return Math.max(Math.abs(x), Math.abs(z)) < reach && y > -BODY.stepHeight && y < LIFT_HEADROOM
}

/** The fastest that a fighter could go along the ground in the next `aheadMs`, which the fog must allow for. */
export function topSpeedOf({ Motion }: Components, eid: number, aheadMs: number): number {
  if (Motion.dashWait[eid] * TICK_MS <= aheadMs) return SPEED.dash
  // The door can push a runner a little faster than it runs.
  return Math.max(SPEED.run + 0.5, Math.hypot(Motion.x[eid], Motion.z[eid]))
}

/** Where a fighter sees and shoots from. */
export const eyeOf = ({ Position }: Components, eid: number): Vector3 =>
  readVector(Position, eid).addScaledVector(UP, BODY.eyeHeight)
