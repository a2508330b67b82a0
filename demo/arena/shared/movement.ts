// The server runs this for each input that arrives, and the client for each input that the server has yet to apply.
import { type Box3, Vector3 } from 'three'
import type { Components } from './components.ts'
import { doorAt, doorBox, WALLS } from './level.ts'
import { type Input, TICK_RATE } from './protocol.ts'

/** In metres a second. A jump lands between two ticks: on one, rounding would decide which, and upset the prediction. */
export const SPEED = { walk: 1.8, run: 5, jump: 6.9 }
const GRAVITY = 20
/** How quickly the speed follows the keys, a second. */
const GRIP = { ground: 14, air: 3 }
const BODY = { radius: 0.4, height: 1.8, eyeHeight: 1.65 }
const AXES = ['x', 'y', 'z'] as const

/** Moves a living fighter by one tick of input. `timeMs` is the server's, and places the door. */
export function move(components: Components, eid: number, input: Input, timeMs: number): void {
  const { Position, Motion, Look, Fighter } = components
  if (Fighter.health[eid] === 0) return
  Look.yaw[eid] = input.yaw
  Look.pitch[eid] = input.pitch

  const { forward, right, yaw } = input
  const speed = (input.walk ? SPEED.walk : SPEED.run) / Math.max(1, Math.hypot(forward, right))
  const grip = (Motion.grounded[eid] ? GRIP.ground : GRIP.air) / TICK_RATE
  Motion.x[eid] += grip * (speed * (right * Math.cos(yaw) - forward * Math.sin(yaw)) - Motion.x[eid])
  Motion.z[eid] += grip * (speed * (-right * Math.sin(yaw) - forward * Math.cos(yaw)) - Motion.z[eid])
  Motion.y[eid] = input.jump && Motion.grounded[eid] ? SPEED.jump : Motion.y[eid] - GRAVITY / TICK_RATE
  for (const axis of AXES) Position[axis][eid] += Motion[axis][eid] / TICK_RATE

  Motion.grounded[eid] = Number(Position.y[eid] <= 0)
  if (Motion.grounded[eid]) Position.y[eid] = Motion.y[eid] = 0
  // The door goes first, so that it can never push anyone into a wall.
  for (const box of [doorBox(...doorAt(timeMs)), ...WALLS]) pushOut(components, eid, box)
}

/** Takes a body out of a box by the shortest way. */
function pushOut({ Position, Motion }: Components, eid: number, { min, max }: Box3): void {
  let shortest: { axis: (typeof AXES)[number]; way: number } = { axis: 'y', way: Infinity }
  for (const axis of AXES) {
    const back = min[axis] - (axis === 'y' ? BODY.height : BODY.radius) - Position[axis][eid]
    const on = max[axis] + (axis === 'y' ? 0 : BODY.radius) - Position[axis][eid]
    if (back >= 0 || on <= 0) return
    const way = on < -back ? on : back
    if (Math.abs(way) < Math.abs(shortest.way)) shortest = { axis, way }
  }
  const { axis, way } = shortest
  Position[axis][eid] += way
  if (Motion[axis][eid] * way < 0) Motion[axis][eid] = 0
  if (axis === 'y' && way > 0) Motion.grounded[eid] = 1
}

/** Where a fighter sees and shoots from. */
export const eyeOf = ({ Position }: Components, eid: number): Vector3 =>
  new Vector3(Position.x[eid], Position.y[eid] + BODY.eyeHeight, Position.z[eid])
