import * as v from 'valibot'
import { byName, callback, check, fields, finite, name, oneOf, rewindError } from '../../check.ts'
import type { PoseWriter } from '../format.ts'
import { type AnimationComponent, PLAYS, readAnimation } from './animation.ts'
import {
  checkOnce,
  LAYER_OFFSET,
  LAYER_STRIDE,
  type LayerOptions,
  layerOptions,
  type Pass,
  type Playing,
} from './layers.ts'

/** One number for each entity, read as `column[eid]`. */
export type Column = ArrayLike<number>

const column = v.custom<Column>(
  (value) => Array.isArray(value) || ArrayBuffer.isView(value),
  'an array with a number for each entity',
)
const shares = byName(finite, 'an object of bone names and their shares')
const clipNames = v.optional(v.array(name, 'a list of clip names'), [])

const layer = fields({
  /** An index into `clips`. Any other number plays nothing. */
  clip: column,
  /** How far through the clip, from 0 (its first frame) to 1 (its last). Other values wrap round, unless it plays once. */
  phase: column,
  /** Its share of the blend. Left out, it is what the layers blended with it leave of 1; if additive, it is 1. */
  weight: v.optional(column),
  ...layerOptions,
})

/** One clip that is playing, by columns of the game's own. */
export interface ClipLayer extends LayerOptions, v.InferInput<typeof layer> {}

const bend = fields({
  /** Radians, by the right-hand rule. */
  angle: column,
  /** One of the model's own axes, as earlier bends have turned it. For a glTF character, `y` twists and `z` leans. */
  axis: oneOf('x', 'y', 'z'),
  /** The share of the angle that each named bone adds, such as `{ spine: 0.5, chest: 0.5 }`. */
  bones: shares,
})

/** A turn of some bones by a column, on top of the clips. */
export interface Bend extends v.InferInput<typeof bend> {}

const controlsSchema = fields({
  /** Writes the character's position and rotation as a single bone: any pose writer will do. */
  root: callback<PoseWriter>(),
  /** Radians about the model's own Y axis. At 0 a glTF character faces +Z, and at π/2 it faces +X. */
  yaw: v.optional(column),
  /** Radians added to every yaw. Give π if yaw 0 should face -Z, as a three.js camera does. */
  yawOffset: v.optional(finite),
  /** Radians by which the character aims up. It bends the bones in `aim`, after `bends`. */
  pitch: v.optional(column),
  /** The share of the pitch that each named bone adds, such as `{ chest: 0.6, head: 0.4 }`. */
  aim: v.optional(shares),
  /** Leans and twists, in order. */
  bends: v.optional(v.array(bend as v.GenericSchema<Bend>, 'a list of bends')),
  /** What `createAnimation` made. Its layers lie on top of `layers`. */
  animation: v.optional(
    v.custom<AnimationComponent>((value) => ArrayBuffer.isView(Object(value).clock), 'what createAnimation returned'),
  ),
  /** The names of the clips that `layers` play. A clip's place in this list is its number. */
  clips: clipNames,
  /** Those of `clips` that hold their first and last frames outside the phases 0 to 1. */
  once: clipNames,
  /** From the bottom up. Neighbours with the same options blend as the actions of three's `AnimationMixer` do. */
  layers: v.optional(v.array(layer as v.GenericSchema<ClipLayer>, 'a list of layers')),
})

/**
 * The replicated numbers that decide a character's pose. Give the same controls to `poseFromClips` on the server and
 * to `animateCharacter` on the client. The columns are looked up on every call, so a game may replace them.
 */
export interface CharacterControls extends v.InferInput<typeof controlsSchema> {}

/** Controls that play clips by columns of the game's own. */
export interface ClipControls extends CharacterControls {
  clips: string[]
  layers: ClipLayer[]
}

/** Throws an error that names the first faulty field. Returns the names of all the clips, by number. */
export function checkControls(controls: CharacterControls): string[] {
  const { layers, clips, once, pitch, aim, animation } = check('the clip controls', controlsSchema, controls)
  if (!animation && !(layers && controls.clips))
    throw rewindError('the clip controls play nothing. Give "animation", or both "clips" and "layers".')
  if (!pitch !== !aim)
    throw rewindError('the clip controls have only one of "pitch" and "aim". Give the angle and the bones it bends.')
  checkOnce(once, clips)
  return [...clips, ...(animation?.clips ?? [])]
}

function passesOf(layers: ClipLayer[]): Pass[] {
  const kindOf = ({ mask, additive }: LayerOptions): string => JSON.stringify([mask?.toSorted(), additive || false])
  const passes: Pass[] = []
  for (const [index, layer] of layers.entries()) {
    const last = passes.at(-1)
    if (last && kindOf(last) === kindOf(layer)) last.end++
    else passes.push({ start: index, end: index + 1, mask: layer.mask, additive: layer.additive })
  }
  for (const { start, end, additive } of passes) {
    if (!additive && layers.slice(start, end).filter(({ weight }) => !weight).length > 1)
      throw rewindError('more than one layer of a blend in the clip controls has no "weight". Give one to all but one.')
  }
  return passes
}

/** Makes room to read checked controls, whose clips have these lengths. */
export function createPlaying(controls: CharacterControls, durationsSeconds: number[]): Playing {
  const { layers = [], clips = [], once = [], animation } = controls
  const passes = passesOf(layers)
  for (const { mask, additive } of animation?.layers ?? []) {
    const start = passes.at(-1)?.end ?? 0
    passes.push({ start, end: start + PLAYS, mask, additive })
  }
  return {
    values: new Float64Array((passes.at(-1)?.end ?? 0) * LAYER_STRIDE),
    passes,
    ownLayers: layers.length,
    ownClips: clips.length,
    durationsSeconds: Float64Array.from(durationsSeconds),
    playsOnce: [
      ...clips.map((clip) => once.includes(clip)),
      ...(animation?.clips.map((clip) => animation.once.includes(clip)) ?? []),
    ],
  }
}

/** Sets `playing.values` to what an entity plays. */
export function readPlaying({ layers, animation }: CharacterControls, eid: number, playing: Playing): void {
  const { passes, ownLayers } = playing
  for (let index = 0; layers && index < passes.length && passes[index].start < ownLayers; index++)
    readPass(layers, passes[index], eid, playing)
  if (animation) readAnimation(animation, eid, playing)
}

/** At a greater weight, three and the sampler would no longer agree on a rotation. */
const MAX_ADDITIVE_WEIGHT = 2

function readPass(layers: ClipLayer[], { start, end, additive }: Pass, eid: number, playing: Playing): void {
  const { values, ownClips, playsOnce } = playing
  let spare = 1
  for (let index = start; index < end && !additive; index++) {
    const { weight } = layers[index]
    if (weight !== undefined && weight[eid] > 0) spare -= weight[eid]
  }
  for (let index = start; index < end; index++) {
    const layer = layers[index]
    const at = index * LAYER_STRIDE
    const clip = layer.clip[eid]
    const phase = layer.phase[eid]
    const weight = layer.weight === undefined ? spare : layer.weight[eid]
    const plays = weight > 0 && clip >>> 0 === clip && clip < ownClips && Number.isFinite(phase + weight)
    const isHeld = phase === 1 || (plays && playsOnce[clip])
    values[at + LAYER_OFFSET.clip] = clip
    values[at + LAYER_OFFSET.phase] = isHeld ? Math.min(Math.max(phase, 0), 1) : phase - Math.floor(phase)
    values[at + LAYER_OFFSET.weight] = !plays ? 0 : additive ? Math.min(weight, MAX_ADDITIVE_WEIGHT) : weight
  }
}
