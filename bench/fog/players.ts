// Players who run, strafe, peek, crouch, jump and dash through a level, and its doors and smoke. All is worked out
// before a match, one step for each tick at 60 a second.
import { Box3, DoubleSide, Ray, Vector3 } from 'three'
import { type Between, type Level, seeded } from './levels.ts'

export const TICK_MS = 1000 / 60
export const RUN_SPEED = 6
export const DASH_SPEED = 16
export const JUMP_SPEED = 5
export const CAMERA_DISTANCE = 3
/** How far a crouch lowers the trunk and the head. It takes no time, which is the hard case. */
export const CROUCH_DROP = 0.6
const EYE_HEIGHT = 1.68
const GRAVITY = 12
const RADIUS = 0.4
const STEP_UP = 0.4
const DASH_TICKS = 12
const DASH_COOLDOWN_TICKS = 180

/** A body as it is drawn. */
export type Figure = Record<'x' | 'y' | 'z' | 'yaw' | 'crouch', number>

/** A player on one tick. */
export interface Step extends Figure {
  eye: Vector3
  /** The third-person camera. */
  camera: Vector3
  /** How long it is until the player may dash; 0 during a dash too. */
  dashInMs: number
}

/** The fastest that a player can go within `aheadMs`: what a game tells the fog. */
export const speedWithin = ({ dashInMs }: Step, aheadMs: number): number =>
  dashInMs <= aheadMs ? DASH_SPEED : RUN_SPEED

/** A sliding door, where it is when shut. It lies along its own x axis. */
export interface Door {
  center: Vector3
  yaw: number
  halfWidth: number
  phaseMs: number
}

export const DOOR_HALF_HEIGHT = 1.5
export const DOOR_HALF_DEPTH = 0.05

/** A door is shut for five seconds of every eight, and takes half a second to sink into the floor or to rise. */
export function sunkBy({ phaseMs }: Door, ms: number): number {
  const fromMiddleMs = Math.abs(((ms + phaseMs) % 8000) - 4000)
  return 2 * DOOR_HALF_HEIGHT * Math.min(Math.max((1500 - fromMiddleMs) / 500, 0), 1)
}

const UP = new Vector3(0, 1, 0)
const DOWN = new Vector3(0, -1, 0)
const ray = new Ray()
const towards = (yaw: number): Vector3 => new Vector3(Math.sin(yaw), 0, Math.cos(yaw))

function freeDistance({ bvh }: Level, from: Vector3, direction: Vector3, most: number): number {
  return bvh.raycastFirst(ray.set(from, direction), DoubleSide, 0, most)?.distance ?? most
}

/** From the floor to the ceiling, up to a little more than a player needs. */
function headroomAt(level: Level, feet: Vector3): number {
  const waist = feet.clone().add(UP)
  return freeDistance(level, waist, DOWN, 2) + freeDistance(level, waist, UP, 2)
}

/** Where a ray meets a door's box, grown by `margin`, when the door's centre is at `height`. */
export function distanceToDoor(door: Door, height: number, from: Vector3, direction: Vector3, margin = 0): number {
  ray
    .set(from, direction)
    .origin.sub(door.center)
    .setY(from.y - height)
  ray.origin.applyAxisAngle(UP, -door.yaw)
  ray.direction.applyAxisAngle(UP, -door.yaw)
  const half = new Vector3(door.halfWidth, DOOR_HALF_HEIGHT, DOOR_HALF_DEPTH).addScalar(margin)
  return ray.intersectBox(new Box3(half.clone().negate(), half), new Vector3())?.distanceTo(ray.origin) ?? Infinity
}

/** A place to stand: on level ground, with room all round, not inside a solid and not on a roof. */
export function standingPlace(level: Level, between: Between): Vector3 {
  const { min, max } = level.bvh.getBoundingBox(new Box3())
  for (;;) {
    const from = new Vector3(
      between(min.x, max.x),
      between(min.y, min.y + 0.48 * (max.y - min.y)),
      between(min.z, max.z),
    )
    const ground = level.bvh.raycastFirst(ray.set(from, DOWN), DoubleSide)
    if (!ground?.face || ground.face.normal.y < 0.8) continue
    const chest = ground.point.clone().setY(ground.point.y + 1.1)
    const isInside = (level.bvh.raycastFirst(ray.set(chest, UP), DoubleSide)?.face?.normal.y ?? 0) > 0
    if (!isInside && !level.bvh.closestPointToPoint(chest, undefined, 0, 0.75)) return ground.point
  }
}

/** Doors across up to `count` of the level's narrow places. */
export function placeDoors(level: Level, count: number, between: Between): Door[] {
  const doors: Door[] = []
  for (let tries = 0; tries < 400 * count && doors.length < count; tries++) {
    const center = standingPlace(level, between).addScaledVector(UP, DOOR_HALF_HEIGHT - 0.1)
    const yaw = between(0, Math.PI)
    const [left, ahead, right, behind] = [-1, 0, 1, 2].map((quarter) =>
      freeDistance(level, center, towards(yaw + (quarter * Math.PI) / 2), 5),
    )
    center.addScaledVector(towards(yaw + Math.PI / 2), (right - left) / 2)
    if (left + right > 4.5 || ahead + behind < 8 || doors.some((door) => door.center.distanceTo(center) < 5)) continue
    doors.push({ center, yaw, halfWidth: (left + right) / 2 + 0.1, phaseMs: between(0, 8000) })
  }
  return doors
}

/** A client's clock and the server's differ by less than this, so a door that is open for so long is open on both. */
const DOOR_MARGIN_MS = 600

/** One player's steps. */
export function walk(level: Level, doors: Door[], ticks: number, seed: number): Step[] {
  const between = seeded(seed)
  const chance = (share: number): boolean => between(0, 1) < share
  let feet = standingPlace(level, between)
  let [heading, yaw, rise, crouch] = [between(0, 7), 0, 0, 0]
  let [isRunning, isPeeking, isGrounded] = [true, false, true]
  let dashedAt = -Math.round(between(DASH_TICKS, DASH_COOLDOWN_TICKS))

  return Array.from({ length: ticks }, (_, tick): Step => {
    if (chance(isRunning ? 0.003 : 0.02)) isRunning = !isRunning
    if (chance(isPeeking ? 0.01 : 0.003)) isPeeking = !isPeeking
    if (chance(crouch ? 0.03 : 0.003)) crouch = 1 - crouch
    if (chance(isPeeking ? 0.05 : 0.015)) heading += isPeeking ? Math.PI : between(-1.2, 1.2)
    if (tick - dashedAt >= DASH_COOLDOWN_TICKS && chance(1 / 60)) dashedAt = tick
    if (isGrounded && chance(0.005)) rise = JUMP_SPEED
    yaw += 0.15 * Math.sin(heading + (isPeeking ? Math.PI / 2 : 0) - yaw)

    const isDashing = tick - dashedAt < DASH_TICKS
    const stride = (isDashing ? DASH_SPEED : isRunning ? RUN_SPEED : 0) / 60
    const shut = doors.filter((door) =>
      [0, DOOR_MARGIN_MS].some((ms) => sunkBy(door, tick * TICK_MS + ms) < 2 * DOOR_HALF_HEIGHT),
    )
    const doorDistance = (from: Vector3, direction: Vector3): number =>
      Math.min(
        ...shut
          .filter(({ center }) => center.distanceTo(from) < 7)
          .map((door) => distanceToDoor(door, door.center.y, from, direction, 0.1)),
      )
    const next = slide(level, feet, towards(heading).multiplyScalar(stride))
    const moved = next.clone().sub(feet)
    const isFree =
      doorDistance(feet.clone().add(UP), moved.clone().normalize()) > stride + RADIUS &&
      freeDistance(level, next.clone().add(UP), DOWN, 12) < 12 &&
      headroomAt(level, next) >= Math.min(1.9, headroomAt(level, feet))
    if (isFree) feet = next
    if (stride > 0 && (!isFree || moved.length() < stride / 2) && chance(0.2)) heading = between(0, 7)

    const waist = feet.clone().add(UP)
    const ground = waist.y - freeDistance(level, waist, DOWN, 12)
    const highest = feet.y + freeDistance(level, waist, UP, 2) - 0.85
    rise -= GRAVITY / 60
    const height = Math.min(feet.y + rise / 60, highest)
    isGrounded = rise <= 0 && height <= ground + (isGrounded ? STEP_UP : 0)
    if (isGrounded || height === highest) rise = 0
    feet.y = isGrounded ? ground : Math.max(height, ground)

    const eye = feet.clone().addScaledVector(UP, EYE_HEIGHT - crouch * CROUCH_DROP)
    const arm = towards(yaw + 2.9)
      .setY(0.25 + 0.25 * Math.sin(tick / 50))
      .normalize()
    const armLength = Math.min(freeDistance(level, eye, arm, CAMERA_DISTANCE + 0.2), doorDistance(eye, arm)) - 0.2
    const camera = eye.clone().addScaledVector(arm, Math.max(armLength, 0))
    const dashInMs = isDashing ? 0 : Math.max(dashedAt + DASH_COOLDOWN_TICKS - tick, 0) * TICK_MS
    return { x: feet.x, y: feet.y, z: feet.z, yaw, crouch, eye, camera, dashInMs }
  })
}

/** Where a stride ends. Two balls, one above the other, are pushed out of the walls, and must then be clear of them. */
function slide({ bvh }: Level, feet: Vector3, stride: Vector3): Vector3 {
  const next = feet.clone().add(stride)
  const balls = (place: Vector3): Vector3[] =>
    [STEP_UP + RADIUS, 1.8 - RADIUS].map((up) => place.clone().addScaledVector(UP, up))
  let isTouching = false
  for (const ball of balls(next)) {
    const wall = bvh.closestPointToPoint(ball.setX(next.x).setZ(next.z), undefined, 0, RADIUS)
    if (!wall || wall.distance >= RADIUS) continue
    next.add(
      ball
        .sub(wall.point)
        .setY(0)
        .setLength(RADIUS - wall.distance),
    )
    isTouching = true
  }
  if (!isTouching) return next
  next.sub(feet).clampLength(0, stride.length()).add(feet)
  const roomAt = (place: Vector3): number =>
    Math.min(...balls(place).map((ball) => bvh.closestPointToPoint(ball, undefined, 0, RADIUS)?.distance ?? RADIUS))
  // One who has landed in a cleft may only move out of it.
  return roomAt(next) >= Math.min(0.75 * RADIUS, roomAt(feet)) ? next : feet.clone()
}

/** A cloud of smoke, and when it appears. */
export interface Cloud {
  center: Vector3
  fromMs: number
}

/** A cloud swells to 3 m in a second, and has shrunk away ten seconds after it appeared. */
export const radiusOf = ({ fromMs }: Cloud, ms: number): number =>
  3 * Math.max(Math.min(ms - fromMs, 1000, fromMs + 10_000 - ms) / 1000, 0)

/** A cloud every three seconds. */
export const placeClouds = (level: Level, seconds: number, between: Between): Cloud[] =>
  Array.from({ length: Math.ceil(seconds / 3) }, (_, index) => ({
    center: standingPlace(level, between).add(UP),
    fromMs: 3000 * index,
  }))
