import { type Body, boneOf } from '../query/body.ts'
import { BONE_STRIDE, type Rig } from '../rig/format.ts'
import { shortFloat } from './plain.ts'
import type { Posture } from './report.ts'

/** A rig's place in a report's list, to which it is added if it is new. */
export const numberRig = (rigs: Rig[], rig: Rig): number =>
  rigs.includes(rig) ? rigs.indexOf(rig) : rigs.push(rig) - 1

/** A body's hitboxes, as a report holds them. */
export function postureOf(body: Body, rigs: Rig[]): Posture {
  const { source } = body.rig
  const pose = source.bones.flatMap((_, index) => {
    const { position, rotation } = boneOf(body, index * BONE_STRIDE)
    return [...position, ...rotation]
  })
  return { rig: numberRig(rigs, source), pose: pose.map(shortFloat) }
}
