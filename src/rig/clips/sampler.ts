import * as v from 'valibot'
import { check, fields } from '../../check.ts'
import { blankQuat } from '../../geometry/vector.ts'
import { BONE_STRIDE, checkRig, type PoseWriter, type Rig, type RigJson } from '../format.ts'
import { readRotation } from '../pose.ts'
import { type Bends, createBends, readBends } from './bends.ts'
import { blendLayers, createBlender } from './blend.ts'
import { type Chain, chainEvenly, chainMatrices, createChain, WORLD_OFFSET, WORLD_STRIDE } from './chain.ts'
import { prepareChannels } from './channels.ts'
import { type CharacterControls, checkControls, createPlaying, readPlaying } from './controls.ts'
import { ancestryOf, findBone, findClip, type Skeleton } from './skeleton.ts'

const list = v.array(v.unknown(), 'a list, as readSkeleton makes it')
const skeletonSchema = fields({
  version: v.optional(v.literal(1, '1, the only version that this release reads')),
  bones: list,
  clips: list,
})
const root = new Float32Array(BONE_STRIDE)
const turn = blankQuat()

/**
 * A pose writer that plays a skeleton's clips as three's `AnimationMixer` would, with neither three nor a DOM. It
 * poses only the rig's bones and their ancestors, and keeps nothing from one call to the next.
 */
export function poseFromClips(rig: Rig | RigJson, skeleton: Skeleton, controls: CharacterControls): PoseWriter {
  const { bones: names, modelScale = 1 } = checkRig(rig)
  check('the skeleton', skeletonSchema, skeleton)
  const clips = checkControls(controls).map((name) => findClip(skeleton.clips, name))
  const { bones } = skeleton
  const carriers = names.map((name) => findBone(bones, name, 'the rig'))
  const posed = [...new Set(carriers.flatMap((bone) => ancestryOf(bones, bone)))].sort((a, b) => a - b)
  const playing = createPlaying(
    controls,
    clips.map((clip) => clip.durationSeconds),
  )
  const blender = createBlender(prepareChannels(bones, posed, clips, playing.passes, skeleton.clips))
  const bends = createBends(bones, controls)
  const chain = createChain(posed.map((bone) => posed.indexOf(bones[bone].parent)))
  const carry = blender.evenlyScaled ? chainEvenly : chainMatrices
  const sources = Int32Array.from(carriers, (bone) => (posed.indexOf(bone) + 1) * WORLD_STRIDE)
  chain.worlds[WORLD_OFFSET.scale] = modelScale
  chain.turns = bends.turns
  for (const [index, { bone }] of bends.bent.entries())
    if (posed.includes(bone)) chain.bends[posed.indexOf(bone)] = 4 * index

  return (eid: number, out: Float32Array): void => {
    readPlaying(controls, eid, playing)
    blendLayers(blender, playing.values)
    placeRoot(chain, bends, controls, eid)
    readBends(controls, eid, bends)
    carry(chain, blender.locals)
    copyBones(chain, sources, out)
  }
}

function placeRoot({ worlds }: Chain, { axes }: Bends, controls: CharacterControls, eid: number): void {
  const { yaw, yawOffset = 0 } = controls
  controls.root(eid, root)
  const half = ((yaw === undefined ? 0 : yaw[eid]) + yawOffset) / 2
  const sine = Math.sin(half)
  const cosine = Math.cos(half)
  readRotation(turn, root, 0)
  worlds[0] = root[0]
  worlds[1] = root[1]
  worlds[2] = root[2]
  worlds[3] = axes[0] = turn[0] * cosine - turn[2] * sine
  worlds[4] = axes[1] = turn[1] * cosine + turn[3] * sine
  worlds[5] = axes[2] = turn[2] * cosine + turn[0] * sine
  worlds[6] = axes[3] = turn[3] * cosine - turn[1] * sine
}

/** Unrolled by hand, as it runs for every bone. */
function copyBones({ worlds }: Chain, sources: Int32Array, out: Float32Array): void {
  for (let bone = 0; bone < sources.length; bone++) {
    const from = sources[bone]
    const to = bone * BONE_STRIDE
    out[to] = worlds[from]
    out[to + 1] = worlds[from + 1]
    out[to + 2] = worlds[from + 2]
    out[to + 3] = worlds[from + 3]
    out[to + 4] = worlds[from + 4]
    out[to + 5] = worlds[from + 5]
    out[to + 6] = worlds[from + 6]
  }
}
