// One tick of a player's movement. The server runs it to decide, and the player's page runs it to predict.
// It feels for the level with a few rays, so it works in any level without a physics engine.
import { advanceAnimation, playClip, type Walls } from 'bitecs-rewind'
import { pointAbove } from './character.ts'
import { CLIPS, TICK_RATE } from './settings.ts'
import { Animation, type Input, isAlive, Look, Motion, Position } from './state.ts'

const TICK_SECONDS = 1 / TICK_RATE
const RUN_SPEED = 5
const JUMP_SPEED = 7
const GRAVITY = 20

const BODY_HEIGHT = 1.8
const BODY_RADIUS = 0.4
/** A player walks up and down anything lower than this. */
const STEP_HEIGHT = 0.45

export const DOWN = [0, -1, 0]
const UP = [0, 1, 0]
const ALL_AROUND = Array.from({ length: 8 }, (_, index) => {
  const angle = (index * Math.PI) / 4
  return [Math.cos(angle), 0, Math.sin(angle)]
})

export function move(walls: Walls, eid: number, input: Input): void {
  if (isAlive(eid)) {
    Look.yaw[eid] = input.yaw
    Look.pitch[eid] = input.pitch
    run(eid, input)
    keepOutOfWalls(walls, eid)
    if (input.jump && Motion.isOnGround[eid]) Motion.upwardSpeed[eid] = JUMP_SPEED
  }
  riseOrFall(walls, eid)
  animate(eid, input)
}

function run(eid: number, { forward, right, yaw }: Input): void {
  // Running diagonally is no faster.
  const stride = (RUN_SPEED * TICK_SECONDS) / Math.max(Math.hypot(forward, right), 1)
  Position.x[eid] += stride * (right * Math.cos(yaw) - forward * Math.sin(yaw))
  Position.z[eid] -= stride * (right * Math.sin(yaw) + forward * Math.cos(yaw))
}

/** Pushes the player straight out of each wall that is too near, which makes them slide along it. */
function keepOutOfWalls(walls: Walls, eid: number): void {
  for (const height of [STEP_HEIGHT, BODY_HEIGHT / 2, BODY_HEIGHT - 0.2]) {
    for (const direction of ALL_AROUND) {
      const wall = walls.occluder(pointAbove(eid, height).toArray(), direction, BODY_RADIUS)
      if (!wall) continue
      const overlap = BODY_RADIUS - wall.distance
      Position.x[eid] += overlap * wall.normal[0]
      Position.z[eid] += overlap * wall.normal[2]
    }
  }
}

function riseOrFall(walls: Walls, eid: number): void {
  Motion.upwardSpeed[eid] -= GRAVITY * TICK_SECONDS
  const rise = Motion.upwardSpeed[eid] * TICK_SECONDS
  const knee = pointAbove(eid, STEP_HEIGHT).toArray()

  if (rise > 0) {
    const ceiling = walls.occluder(knee, UP, BODY_HEIGHT - STEP_HEIGHT + rise)
    if (ceiling) Motion.upwardSpeed[eid] = 0
    else Position.y[eid] += rise
    Motion.isOnGround[eid] = 0
    return
  }

  // A player who is on the ground keeps to it, down slopes and stairs.
  const drop = Motion.isOnGround[eid] ? STEP_HEIGHT : -rise
  const floor = walls.occluder(knee, DOWN, STEP_HEIGHT + drop)
  Position.y[eid] += floor ? STEP_HEIGHT - floor.distance : rise
  Motion.isOnGround[eid] = floor ? 1 : 0
  if (floor) Motion.upwardSpeed[eid] = 0
}

function animate(eid: number, { forward, right }: Input): void {
  if (!isAlive(eid)) playClip(Animation, eid, CLIPS.idle, { speed: 0 })
  else if (!Motion.isOnGround[eid]) playClip(Animation, eid, CLIPS.jump)
  else if (forward || right) playClip(Animation, eid, CLIPS.run, { speed: forward < 0 ? -1 : 1 })
  else playClip(Animation, eid, CLIPS.idle)
  advanceAnimation(Animation, eid, 1000 * TICK_SECONDS)
}
