// Moves the player's own entity at once, by the game's own movement, and hides the server's corrections.

import { hasComponent } from 'bitecs'
import * as v from 'valibot'
import { callback, fields, nonNegative } from '../../check.ts'
import { clamp } from '../../geometry/vector.ts'
import type { Input } from '../protocol.ts'
import { catchUpTicks } from '../state/input.ts'
import type { Group, Layout } from '../state/layout.ts'
import { loadFields, saveFields } from '../state/layout.ts'
import { type Mirror, newestCut, writeNewest } from './mirror.ts'
import type { NetClient } from './types.ts'
import { PAGE_STALL_MS } from './view-clock.ts'

/** How a client predicts its own entity. Each function runs inside `update`. */
export interface PredictOptions<Inputs extends string = string> {
  /** The player's controls now. Asked once for each tick that is due, and sent as that tick's input. */
  controls: () => Input<Inputs>
  /**
   * The server's own movement for one input. All that it changes must be replicated, since it is run again on each
   * newer state, with `isReplay` true. `time` is when the server should apply the input, on its `rewind.time`.
   */
  move: (eid: number, input: Input<Inputs>, time: number, isReplay: boolean) => void
  /** Fire here. It runs first, while the world still holds the frame that the player aimed at. */
  shoot?: (eid: number) => void
  /** The entities that `move` collides with. It finds them in their newest state, not a view delay behind. */
  obstacles?: () => ArrayLike<number>
  /** A correction fades to 37% in this time. Default 100; 0 shows it at once. */
  easeMs?: number
}

type Given = Required<PredictOptions>

/** The client's `predict` option. */
export const predictOption = fields({
  controls: callback<Given['controls']>(),
  move: callback<Given['move']>(),
  shoot: v.optional(callback<Given['shoot']>()),
  obstacles: v.optional(callback<Given['obstacles']>()),
  easeMs: v.optional(nonNegative, 100),
})

/** What is carried from frame to frame. Each array has a number for each field, at the field's place in the layout. */
export interface Prediction {
  readonly mirror: Mirror
  readonly layout: Layout
  readonly options: v.InferOutput<typeof predictOption>
  /** The own entity after the last input. NaN for a component that it lacks. */
  readonly latest: Float64Array
  /** How far that input changed it. */
  readonly stride: Float64Array
  /** What is left of the corrections. It is added to what is drawn, and fades. */
  readonly error: Float64Array
  readonly change: Float64Array
  /** What was drawn of the obstacles, while their columns hold their newest state. */
  drawn: Float64Array
  /** The snapshot that `latest` was worked out from. */
  snapshotTime: number
  cut: string
  frameAt: number
  /** Time that has yet to fill a tick. */
  spareMs: number
}

/** A prediction that has seen no frame. */
export function createPrediction(mirror: Mirror, options: Prediction['options']): Prediction {
  const { layout } = mirror.timelines
  const [latest, stride, error, change] = Array.from({ length: 4 }, () => new Float64Array(layout.absent.length))
  return {
    mirror,
    layout,
    options,
    latest,
    stride,
    error,
    change,
    drawn: new Float64Array(0),
    snapshotTime: NaN,
    cut: '',
    frameAt: NaN,
    spareMs: 0,
  }
}

/** Lets the game fire at the frame on screen. Call it before the next is drawn. */
export function offerShot({ options, frameAt }: Prediction, own: number | undefined, now: number): void {
  if (own !== undefined && now - frameAt <= PAGE_STALL_MS) options.shoot?.(own)
}

/** Sends the inputs that are due, and takes the own entity from the server's newest state to the one to draw now. */
export function predictFrame(prediction: Prediction, client: NetClient, snapshotTime: number, now: number): void {
  const { mirror, options, error, stride } = prediction
  const tickMs = 1000 / client.tickRate
  // Nobody was playing during a stall, so nothing of it is made up or eased.
  const hasStalled = !(now - prediction.frameAt <= PAGE_STALL_MS)
  const frameMs = hasStalled ? tickMs : Math.min(now - prediction.frameAt, catchUpTicks(tickMs) * tickMs)
  const dueCount = Math.floor((prediction.spareMs + frameMs) / tickMs)
  prediction.spareMs += frameMs - dueCount * tickMs
  prediction.frameAt = now

  const own = client.entity
  if (own === undefined) {
    prediction.cut = ''
    for (let tick = 0; tick < dueCount; tick++) client.input(options.controls())
    return
  }
  const groups = prediction.layout.groups.filter(({ component }) => hasComponent(mirror.world, own, component))
  const cut = newestCut(mirror, own)
  const isCut = hasStalled || cut !== prediction.cut
  const hasNewState = isCut || snapshotTime !== prediction.snapshotTime
  prediction.cut = cut
  prediction.snapshotTime = snapshotTime
  const timeOf = (pending: number): number => snapshotTime + (pending + 1) * tickMs

  if (hasNewState) {
    amongObstacles(prediction, own, () => {
      for (const [index, input] of client.pendingInputs.entries()) options.move(own, input, timeOf(index), true)
    })
    const change = readLatest(prediction, groups, own)
    for (let field = 0; field < error.length; field++) error[field] = isCut ? 0 : error[field] - change[field]
    if (isCut) stride.fill(0)
  } else for (const group of groups) loadFields(group, own, prediction.latest, 0)

  for (let tick = 0; tick < dueCount; tick++) {
    const input = client.input(options.controls())
    const last = client.pendingInputs.length - 1
    // An input that the server will have no time for is not pending, and moves nothing.
    if (client.pendingInputs[last] === input)
      amongObstacles(prediction, own, () => options.move(own, input, timeOf(last), false))
    stride.set(readLatest(prediction, groups, own))
  }
  const kept = options.easeMs > 0 ? Math.exp(-frameMs / options.easeMs) : 0
  for (let field = 0; field < error.length; field++) error[field] *= kept
  for (const group of groups) drawGroup(prediction, group, own, 1 - prediction.spareMs / tickMs)
}

/** Runs `move` with the obstacles in their newest state, and then puts back what was drawn of them. */
function amongObstacles(prediction: Prediction, own: number, move: () => void): void {
  const others = Array.from(prediction.options.obstacles?.() ?? []).filter((eid) => eid !== own)
  const length = others.length * prediction.latest.length
  if (prediction.drawn.length < length) prediction.drawn = new Float64Array(2 * length)
  copyRows(prediction, others, saveFields)
  for (const eid of others) writeNewest(prediction.mirror, eid)
  try {
    move()
  } finally {
    copyRows(prediction, others, loadFields)
  }
}

function copyRows({ layout, drawn }: Prediction, eids: number[], copy: typeof saveFields): void {
  for (const group of layout.groups)
    for (let index = 0; index < eids.length; index++) copy(group, eids[index], drawn, index * layout.absent.length)
}

/** Reads the entity's columns into `latest`, and returns how far each field changed, the short way round. */
function readLatest({ layout, latest, change }: Prediction, groups: Group[], eid: number): Float64Array {
  for (const group of layout.groups) {
    const { columns, start, blend } = group
    const period = group.loop * group.step
    const isPresent = groups.includes(group)
    // q and −q are the same turn. Only the one nearer the last can be blended with it.
    const isFlipped =
      blend === 'quaternion' && columns.reduce((dot, column, field) => dot + column[eid] * latest[start + field], 0) < 0
    for (let field = 0; field < columns.length; field++) {
      const value = isPresent ? columns[field][eid] * (isFlipped ? -1 : 1) : NaN
      const gap = value - latest[start + field]
      change[start + field] = Number.isFinite(gap) ? gap - (period && period * Math.round(gap / period)) : 0
      latest[start + field] = value
    }
  }
  return change
}

/** Frames fall between ticks, so the entity is drawn with the share `undone` of its last stride still to go. */
function drawGroup({ latest, stride, error }: Prediction, group: Group, eid: number, undone: number): void {
  const { columns, start, blend, min, max } = group
  if (blend === 'step' || blend === 'next') return
  const values = columns.map(
    (_, field) => latest[start + field] + error[start + field] - undone * stride[start + field],
  )
  const length = blend === 'quaternion' ? Math.hypot(...values) || 1 : 1
  for (const [field, value] of values.entries()) {
    if (blend === 'angle') columns[field][eid] = value - 2 * Math.PI * Math.round(value / (2 * Math.PI))
    else if (blend === 'phase') columns[field][eid] = value - Math.floor(value)
    else columns[field][eid] = clamp(value / length, min, max)
  }
}
