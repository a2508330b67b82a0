import { advanceAnimation, playClip } from 'bitecs-rewind'
import { MathUtils } from 'three'
import { wrapAngle } from '../shared/aim.ts'
import { SPEED } from '../shared/movement.ts'
import { TICK_MS } from '../shared/protocol.ts'
import type { Arena, Profile } from './arena.ts'

const { clamp } = MathUtils

/** In metres a second: the least speed for each clip, and the speed that its strides cover. */
const STRIDES = { walk: { from: 0.4, covers: 1.35 }, run: { from: 2.4, covers: SPEED.run } }
/** The share of the way to a new heading that one tick covers. */
const EASE = 0.15
/** The clips only run straight, so a strafer's legs turn up to this far from its aim, in radians. */
const MOST_TWIST = 1.1
const FLINCH_MS = 150

/** Advances a fighter's animation by a tick. Clients are sent the numbers, and never animate on their own. */
export function animate({ components, rewind, timeMs }: Arena, eid: number, { hurtAt }: Profile): void {
  const { Motion, Look, Gait, Animation, Fighter } = components
  const speed = Math.hypot(Motion.x[eid], Motion.z[eid])
  const travel = wrapAngle(Math.atan2(-Motion.x[eid], -Motion.z[eid]) - Look.yaw[eid])
  const isBacking = Math.abs(travel) > 2.1
  const strafe = clamp(isBacking ? wrapAngle(travel + Math.PI) : travel, -MOST_TWIST, MOST_TWIST)
  const turn = wrapAngle(Look.yaw[eid] + Math.min(1, speed / SPEED.walk) * strafe - Gait.heading[eid])
  Gait.heading[eid] = wrapAngle(Gait.heading[eid] + EASE * turn)
  Gait.twist[eid] = clamp(wrapAngle(Look.yaw[eid] - Gait.heading[eid]), -MOST_TWIST, MOST_TWIST)

  const gait = speed < STRIDES.run.from ? 'walk' : 'run'
  if (!Motion.grounded[eid]) playClip(Animation, eid, 'fall')
  else if (speed < STRIDES.walk.from) playClip(Animation, eid, 'idle')
  else playClip(Animation, eid, gait, { speed: (isBacking ? -speed : speed) / STRIDES[gait].covers })

  // The mannequin has no clips for a reload or a flinch, so the first frame of its jump and its landing stand in.
  const isReloading = timeMs < rewind.components.Weapon.reloadedAt[eid]
  playClip(Animation, eid, isReloading ? 'jump' : null, { layer: 'arms', speed: 0 })
  if (timeMs - hurtAt > FLINCH_MS) playClip(Animation, eid, null, { layer: 'hurt' })
  advanceAnimation(Animation, eid, TICK_MS)
  Fighter.weapon[eid] = rewind.components.Weapon.held[eid]
}
