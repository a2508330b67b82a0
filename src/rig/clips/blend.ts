import { type Channels, type Group, LOCAL_OFFSET, LOCAL_STRIDE, type PreparedPass, type Timeline } from './channels.ts'
import { LAYER_OFFSET, LAYER_STRIDE } from './layers.ts'
import { add, mix, spline, step } from './mix.ts'

/** The blend of some clips, as local transforms. */
export interface Blend extends Channels {
  locals: Float64Array
  /** The blend of one pass's layers, and the layer that is about to be mixed in. */
  mixed: Float64Array
  incoming: Float64Array
  /** The differences that change nothing. */
  unchanged: Float64Array
}

/** Makes room to blend these channels. */
export const createBlend = (channels: Channels): Blend => ({
  ...channels,
  locals: channels.rest.slice(),
  mixed: channels.rest.slice(),
  incoming: channels.rest.slice(),
  unchanged: channels.rest.map((_, at) => Number(at % LOCAL_STRIDE === LOCAL_OFFSET.rotation + 3)),
})

/** Sets `blend.locals` from the values of a `Playing`. */
export function blendLayers(blend: Blend, layers: Float64Array): void {
  blend.locals.set(blend.rest)
  for (let index = 0; index < blend.passes.length; index++) {
    const pass = blend.passes[index]
    for (let group = 0; group < pass.groups.length; group++) {
      if (pass.isAdditive) addGroup(blend, pass, pass.groups[group], layers)
      else blendGroup(blend, pass, pass.groups[group], layers)
    }
  }
}

/** Whether the layer at `at` moves a group's properties. */
const moves = ({ timelines }: Group, layers: Float64Array, at: number): boolean =>
  layers[at + LAYER_OFFSET.weight] > 0 && timelines[layers[at + LAYER_OFFSET.clip] | 0].length > 0

function blendGroup(blend: Blend, { start, end }: PreparedPass, group: Group, layers: Float64Array): void {
  const { locals, mixed, incoming } = blend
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
    sampleLayer(sum === 0 ? out : incoming, blend, group, layers, at)
    step.fraction = weight / (sum + weight)
    if (sum > 0) mix(out, group, out, 0, incoming, 0)
    sum += weight
  }
  step.fraction = 1 - total
  if (out === mixed) mix(locals, group, mixed, 0, locals, 0)
}

function addGroup(blend: Blend, { start, end }: PreparedPass, group: Group, layers: Float64Array): void {
  const { locals, incoming, unchanged } = blend
  for (let at = start; at < end; at += LAYER_STRIDE) {
    if (!moves(group, layers, at)) continue
    sampleLayer(incoming, blend, group, layers, at)
    step.fraction = layers[at + LAYER_OFFSET.weight]
    if (step.fraction !== 1) mix(incoming, group, unchanged, 0, incoming, 0)
    add(locals, group, incoming)
  }
}

function sampleLayer(out: Float64Array, blend: Blend, group: Group, layers: Float64Array, at: number): void {
  const clip = layers[at + LAYER_OFFSET.clip] | 0
  const timelines = group.timelines[clip]
  step.timeSeconds = layers[at + LAYER_OFFSET.phase] * blend.durationsSeconds[clip]
  for (let index = 0; index < timelines.length; index++) sample(out, timelines[index])
}

/** Writes a timeline's values at `step.timeSeconds`. Before its first key and after its last, it holds still. */
function sample(out: Float64Array, timeline: Timeline): void {
  const { times, interpolation, values, targets, size } = timeline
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
  if (interpolation === 'CUBICSPLINE') spline(out, timeline, (3 * key + 1) * frame, (3 * next + 1) * frame)
  else mix(out, timeline, values, key * frame, values, next * frame)
}
