// What Colyseus leaves to the game: from rewound numbers to a hit. It uses the library's pose writer and ray tests.
import type { RewindView } from '@colyseus/core'
import { poseFromClips } from 'bitecs-rewind'
import { rig } from '../../../demo/character/mannequin.ts'
import { skeleton } from '../../../demo/character/server.ts'
import { controlsOf, createState } from '../../../demo/shooter/rules.ts'
import { sweepShape } from '../../../src/geometry/sweep.ts'
import { blankQuat, blankVec3, turn, type Vec3 } from '../../../src/geometry/vector.ts'
import { compileRig } from '../../../src/rig/compile.ts'
import { readRotation } from '../../../src/rig/pose.ts'
import { BLENDED, type Player, poseColumns } from './state.ts'

/** The sphere this far above a player's feet, of this radius, holds it in any pose. */
const MIDDLE = 0.95
const REACH = 1.15

const puppet = createState(0)
const columns = poseColumns(puppet)
const { write, pose, hitboxes, reaches } = compileRig(rig, poseFromClips(rig, skeleton, controlsOf(puppet)))
const reachOf = hitboxes.map(({ bone }) => reaches[rig.bones.indexOf(bone)])
const rotation = blankQuat()
const from = blankVec3()
const along = blankVec3()

/** Whether the ray from `from` along `direction` misses the sphere round zero. */
function misses(direction: Vec3, radius: number): boolean {
  const ahead = -(from[0] * direction[0] + from[1] * direction[1] + from[2] * direction[2])
  return ahead < -radius || from[0] ** 2 + from[1] ** 2 + from[2] ** 2 - ahead * ahead > radius * radius
}

/** The first hitbox on a ray, among the players as they were seen. Only those near the ray are posed. */
export function findHit(
  seen: RewindView,
  players: Player[],
  shooter: Player,
  origin: Vec3,
  direction: Vec3,
): { player: Player; zone: string } | undefined {
  let nearest = Infinity
  let hit: ReturnType<typeof findHit>
  for (const player of players) {
    if (player === shooter) continue
    from[0] = origin[0] - seen.value(player, 'x')
    from[1] = origin[1] - seen.value(player, 'y') - MIDDLE
    from[2] = origin[2] - seen.value(player, 'z')
    if (misses(direction, REACH)) continue
    for (const field of BLENDED) columns[field][0] = seen.value(player, field)
    columns.clip[0] = seen.value(player, 'clip')
    write(0, pose)
    for (let index = 0; index < hitboxes.length; index++) {
      const { shape, boneOffset, zone } = hitboxes[index]
      for (let axis = 0; axis < 3; axis++) from[axis] = origin[axis] - pose[boneOffset + axis]
      if (misses(direction, reachOf[index])) continue
      turn(from, from, readRotation(rotation, pose, boneOffset), -1)
      for (let axis = 0; axis < 3; axis++) from[axis] -= shape.center[axis]
      turn(from, from, shape.rotation, -1)
      turn(along, direction, rotation, -1)
      turn(along, along, shape.rotation, -1)
      const distance = sweepShape(shape, from, along, 0)
      if (distance >= nearest) continue
      nearest = distance
      hit = { player, zone }
    }
  }
  return hit
}
