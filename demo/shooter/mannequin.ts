import { poseFromClips } from 'bitecs-rewind'
import { rig } from '../character/mannequin.ts'
import { skeleton } from '../character/server.ts'
import { controlsOf } from './rules.ts'
import type { Body } from './server.ts'

/** The animated body, posed by the clip sampler. */
export const mannequin: Body = (rewind, state) => rewind.defineRig(rig, poseFromClips(rig, skeleton, controlsOf(state)))
