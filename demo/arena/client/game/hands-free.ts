// Aims and fires for the player, at the heads of running bots, as this screen shows them.
import { MathUtils, Vector3 } from 'three'
import { type Angles, aimOf, anglesTo, directionOf, MOST_PITCH, wrapAngle } from '../../shared/aim.ts'
import { type Figure, headOf } from './figures.ts'
import type { Game } from './game.ts'

/** Whom it follows, and how far the aim still is from that head. */
export interface HandsFree {
  target: number | undefined
  offset: Angles
  /** Where the target stood in the last frame. */
  place: Vector3
}

/** The aim closes on a new target by e in this time. */
const TURN_MS = 70
const ON_TARGET_RADIANS = 0.002
/** In metres a second across the screen. A target that stands still can be hit with no rewind, and shows nothing. */
const LEAST_CROSSING_SPEED = 4.2

/** A hands-free mode that follows nobody yet. */
export const createHandsFree = (): HandsFree => ({
  target: undefined,
  offset: { yaw: 0, pitch: 0 },
  place: new Vector3(),
})

/** Turns the player for one frame, and returns whether to fire at it. */
export function aimHandsFree(state: HandsFree, { picture, shooter, eye, input }: Game, frameMs: number): boolean {
  // A rocket would need a lead, which this aim does not give.
  if (shooter.arsenal.weapon.projectile) shooter.arsenal.select(0)
  const turnTo = (figure: Figure): number =>
    figure.eid === state.target ? 0 : Math.abs(wrapAngle(anglesTo(eye, headOf(figure)).yaw - input.yaw))
  const isInSight = (figure: Figure): boolean =>
    shooter.preview(aimOf(eye, headOf(figure).sub(eye))).hits.some(({ entity }) => entity === figure.eid)

  const bots = picture.figures.filter(({ isBot }) => isBot)
  const target = bots.sort((a, b) => turnTo(a) - turnTo(b)).find(isInSight)
  const isKept = target?.eid === state.target
  state.target = target?.eid
  if (!target) return false

  const { yaw, pitch } = anglesTo(eye, headOf(target))
  const { offset, place } = state
  if (!isKept) Object.assign(offset, { yaw: wrapAngle(input.yaw - yaw), pitch: input.pitch - pitch })
  offset.yaw *= Math.exp(-frameMs / TURN_MS)
  offset.pitch *= Math.exp(-frameMs / TURN_MS)
  input.yaw = wrapAngle(yaw + offset.yaw)
  input.pitch = MathUtils.clamp(pitch + offset.pitch, -MOST_PITCH, MOST_PITCH)

  const crossed = place.sub(target.model.position).cross(directionOf(input)).length()
  place.copy(target.model.position)
  const isAimed = isKept && Math.hypot(offset.yaw, offset.pitch) < ON_TARGET_RADIANS
  return isAimed && crossed > (LEAST_CROSSING_SPEED * frameMs) / 1000
}
