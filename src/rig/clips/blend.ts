import { type Channels, LOCAL_OFFSET, LOCAL_STRIDE, type PreparedPass, type PropertyGroup } from './channels.ts'
import { LAYER_OFFSET, LAYER_STRIDE } from './layers.ts'
import { add, mix, spline, step, type TrackSet } from './mix.ts'

/** Blends some clips into local transforms. */
export interface Blender extends Channels {
  locals: Float64Array
  /** The blend of one pass's layers, and the layer that is about to be mixed in. */
  mixed: Float64Array
  incoming: Float64Array
  /** The differences that change nothing. */
  unchanged: Float64Array
}

/** Makes room to blend these channels. */
export const createBlender = (channels: Channels): Blender => ({
  ...channels,
  locals: channels.rest.slice(),
  mixed: channels.rest.slice(),
  incoming: channels.rest.slice(),
  unchanged: channels.rest.map((_, at) => Number(at % LOCAL_STRIDE === LOCAL_OFFSET.rotation + 3)),
})

/** Sets `blender.locals` from the values of a `Playing`. */
export function blendLayers(blender: Blender, layers: Float64Array): void {
  blender.locals.set(blender.rest)
  for (let index = 0; index < blender.passes.length; index++) {
    const pass = blender.passes[index]
    for (let group = 0; group < pass.groups.length; group++) {
      if (pass.isAdditive) addGroup(blender, pass, pass.groups[group], layers)
      else blendGroup(blender, pass, pass.groups[group], layers)
    }
  }
}

/** Whether the layer at `at` moves a group's properties. */
const moves = ({ trackSets }: PropertyGroup, layers: Float64Array, at: number): boolean =>
  layers[at + LAYER_OFFSET.weight] > 0 && trackSets[layers[at + LAYER_OFFSET.clip] | 0].length > 0

function blendGroup(blender: Blender, { start, end }: PreparedPass, group: PropertyGroup, layers: Float64Array): void {
  const { locals, mixed, incoming } = blender
  let total = 0
  for (let at = start; at < end; at += LAYER_STRIDE)
    if (moves(group, layers, at)) total += layers[at + LAYER_OFFSET.weight]
  if (total === 0) return
  // The pose so far makes up weights that fall short of 1.
  const out = total < 1 - 1e-6 ? mixed : locals
  let sum = 0
  for (let at = start; at < end; at += LAYER_STRIDE) {
    if (!moves(group, layers, at)) continue
    const weight = layers[at + LAYER_OFFSET.weight]
    sampleLayer(sum === 0 ? out : incoming, blender, group, layers, at)
    step.fraction = weight / (sum + weight)
    if (sum > 0) mix(out, group, out, 0, incoming, 0)
    sum += weight
  }
  step.fraction = 1 - total
  if (out === mixed) mix(locals, group, mixed, 0, locals, 0)
}

function addGroup(blender: Blender, { start, end }: PreparedPass, group: PropertyGroup, layers: Float64Array): void {
  const { locals, incoming, unchanged } = blender
  for (let at = start; at < end; at += LAYER_STRIDE) {
    if (!moves(group, layers, at)) continue
    sampleLayer(incoming, blender, group, layers, at)
    step.fraction = layers[at + LAYER_OFFSET.weight]
    if (step.fraction !== 1) mix(incoming, group, unchanged, 0, incoming, 0)
    add(locals, group, incoming)
  }
}

function sampleLayer(
  out: Float64Array,
  blender: Blender,
  group: PropertyGroup,
  layers: Float64Array,
  at: number,
): void {
  const clip = layers[at + LAYER_OFFSET.clip] | 0
  const trackSets = group.trackSets[clip]
  step.timeSeconds = layers[at + LAYER_OFFSET.phase] * blender.durationsSeconds[clip]
  for (let index = 0; index < trackSets.length; index++) sample(out, trackSets[index])
}

/** Writes a track set's values at `step.timeSeconds`. Before its first key and after its last, it holds still. */
function sample(out: Float64Array, trackSet: TrackSet): void {
  const { times, interpolation, values, targets, size } = trackSet
  const time = step.timeSeconds
  let key = 0
  for (let last = times.length - 1; key < last; ) {
    const middle = (key + last + 1) >> 1
    if (times[middle] <= time) key = middle
    else last = middle - 1
  }
  const held = interpolation === 'STEP' || key === times.length - 1 || time < times[0]
  const next = held ? key : key + 1
  const frame = targets.length * size
  step.spanSeconds = times[next] - times[key]
  step.fraction = held ? 0 : (time - times[key]) / step.spanSeconds
  if (interpolation === 'CUBICSPLINE') spline(out, trackSet, (3 * key + 1) * frame, (3 * next + 1) * frame)
  else mix(out, trackSet, values, key * frame, values, next * frame)
}
