import { type Body, boneOf } from '../api/reports.ts'
import { BONE_STRIDE, type Rig } from '../rig/format.ts'
import type { Posture } from './format/parts.ts'
import { indexIn, shortFloat } from './plain.ts'

/** A body's hitboxes, as a report holds them. */
export function postureOf(body: Body, rigs: Rig[]): Posture {
  const { source } = body.rig
  const pose = source.bones.flatMap((_, index) => {
    const { position, rotation } = boneOf(body, index * BONE_STRIDE)
    return [...position, ...rotation]
  })
  return { rig: indexIn(rigs, source), pose: pose.map(shortFloat) }
}
