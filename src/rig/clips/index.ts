export {
  type AnimationComponent,
  type AnimationOptions,
  advanceAnimation,
  animationFields,
  createAnimation,
  type PlayOptions,
  playClip,
  resetAnimation,
} from './animation.ts'
export type { Bend, CharacterControls, ClipControls, ClipLayer } from './controls.ts'
export type { LayerOptions } from './layers.ts'
export { createClipReader, type PlayingClip, type PlayingLayer } from './reader.ts'
export { poseFromClips } from './sampler.ts'
export type { Clip, Skeleton, SkeletonBone, Track } from './skeleton.ts'
