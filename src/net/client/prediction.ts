// Moves the player's own entity at once, by the game's own movement, and hides the server's corrections.

import * as v from 'valibot'
import { callback, fields, nonNegative, rewindError } from '../../check.ts'
import type { Input } from '../protocol.ts'
import { catchUpTicks } from '../state/input.ts'
import { type Group, type Layout, loadFields, saveFields } from '../state/layout.ts'
import type { Displaced } from './displaced.ts'
import { type Cut, type Mirror, updateCut, writeNewest } from './mirror.ts'
import {
  blankState,
  changeBetween,
  drawState,
  groupsOf,
  type OwnState,
  readState,
  restoreExact,
  type Scratch,
} from './own-state.ts'
import { board, carried, createRiding, drawPassengers, followCarrier, newestCarrier, type Riding } from './riding.ts'
import type { NetClient } from './types.ts'
import { PAGE_STALL_MS } from './view-clock.ts'

const schemaFor = <Inputs extends string>() =>
  fields({
    /** The player's controls now. Asked once for each tick that is due, and sent as that tick's input. */
    controls: callback<() => Input<Inputs>>(),
    /**
     * The server's own movement for one input. All that it changes must be replicated, since it is run again on each
     * newer state, with `isReplay` true. `time` is when the server should apply the input, on its `rewind.time`.
     */
    move: callback<(eid: number, input: Input<Inputs>, time: number, isReplay: boolean) => void>(),
    /** Fire here. It runs first, while the world still holds the frame that the player aimed at. */
    shoot: v.optional(callback<(eid: number) => void>()),
    /** The entities that `move` collides with. It finds them in their newest state, not a view delay behind. */
    obstacles: v.optional(callback<() => ArrayLike<number>>()),
    /** A correction fades to 37% in this time. Default 100; 0 shows it at once. */
    easeMs: v.optional(nonNegative, 100),
  })

/** How a client predicts its own entity. Each function runs inside `update`. */
export interface PredictOptions<Inputs extends string = string>
  extends v.InferInput<ReturnType<typeof schemaFor<Inputs>>> {}

type PredictSettings = v.InferOutput<ReturnType<typeof schemaFor<string>>>

/** The client's `predict` option. */
export const predictOption = schemaFor as <Inputs extends string>() => v.GenericSchema<
  PredictOptions<Inputs>,
  PredictSettings
>

/** One run of `move`, for an input that the server has yet to apply. */
interface Step {
  input: Input
  /** The own entity after it. */
  readonly state: OwnState
  hasTeleported: boolean
}

/** What is kept from frame to frame. */
export interface Prediction {
  readonly mirror: Mirror
  readonly layout: Layout
  readonly options: PredictSettings
  readonly riding: Riding
  /** The own entity after the last input that the server has applied, and after each input since. */
  readonly confirmed: OwnState
  /** Only the first `stepCount` are in use. The rest are kept to be filled in again. */
  readonly steps: Step[]
  stepCount: number
  /** The own entity's groups of fields. */
  groups: Group[]
  /** The step whose `move` is running. */
  running: Step | undefined
  /** How far the last input changed each field. */
  readonly stride: Float64Array
  /** What is left of the corrections. It is added to what is drawn, and fades. */
  readonly error: Float64Array
  /** The own entity as it would have been drawn without a replay. */
  readonly beforeReplay: OwnState
  readonly scratch: Scratch
  /** The obstacles, and what was drawn of them, while their columns hold their newest state. */
  readonly obstacles: number[]
  obstacleCount: number
  drawn: Float64Array
  /** The snapshot that `confirmed` came from. */
  snapshotTime: number
  readonly cut: Cut
  frameAt: number
  /** Time that has yet to fill a tick. */
  spareMs: number
}

/** A prediction that has seen no frame. */
export function createPrediction(displaced: Displaced, options: Prediction['options']): Prediction {
  const { mirror } = displaced
  const { layout } = mirror.timelines
  return {
    mirror,
    layout,
    options,
    riding: createRiding(displaced),
    confirmed: blankState(layout),
    steps: [],
    stepCount: 0,
    groups: [],
    running: undefined,
    stride: new Float64Array(layout.absent.length),
    error: new Float64Array(layout.absent.length),
    beforeReplay: blankState(layout),
    scratch: { state: blankState(layout), change: blankState(layout) },
    obstacles: [],
    obstacleCount: 0,
    drawn: new Float64Array(0),
    snapshotTime: NaN,
    cut: { timeline: undefined, life: 0, cutAt: 0 },
    frameAt: NaN,
    spareMs: 0,
  }
}

/** Lets the game fire at the frame on screen. Call it before the next is drawn. */
export function offerShot({ options, frameAt }: Prediction, own: number | undefined, now: number): void {
  if (own !== undefined && now - frameAt <= PAGE_STALL_MS) options.shoot?.(own)
}

/** Notes that the running `move` has teleported the player. */
export function noteTeleport(prediction: Prediction | undefined): void {
  if (!prediction?.running)
    throw rewindError('client.teleport was called outside "predict.move". Call it there, when the step is a teleport.')
  prediction.running.hasTeleported = true
}

/** The own entity after so many of the steps. */
const stateAfter = ({ steps, confirmed }: Prediction, count: number): OwnState =>
  count > 0 ? steps[count - 1].state : confirmed

const latestOf = (prediction: Prediction): OwnState => stateAfter(prediction, prediction.stepCount)

/** Sends the inputs that are due, and takes the own entity from the server's newest state to the one to draw now. */
export function predictFrame(prediction: Prediction, client: NetClient, snapshotTime: number, now: number): void {
  const { mirror, options, riding, error, stride, scratch } = prediction
  const tickMs = 1000 / client.tickRate
  // Nobody was playing during a stall, so nothing of it is made up or eased.
  const hasStalled = !(now - prediction.frameAt <= PAGE_STALL_MS)
  const frameMs = hasStalled ? tickMs : Math.min(now - prediction.frameAt, catchUpTicks(tickMs) * tickMs)
  const dueCount = Math.floor((prediction.spareMs + frameMs) / tickMs)
  prediction.spareMs += frameMs - dueCount * tickMs
  prediction.frameAt = now

  const own = client.entity
  if (own === undefined) {
    prediction.cut.timeline = undefined
    for (let tick = 0; tick < dueCount; tick++) client.input(options.controls())
    return
  }
  const groups = groupsOf(mirror.world, prediction.layout, own, prediction.groups)
  prediction.groups = groups
  const isCut = updateCut(prediction.cut, mirror, own) || hasStalled
  const hasNewState = isCut || snapshotTime !== prediction.snapshotTime
  prediction.snapshotTime = snapshotTime

  const kept = options.easeMs > 0 ? Math.exp(-frameMs / options.easeMs) : 0
  for (let at = 0; at < error.length; at++) error[at] *= kept
  followCarrier(riding)
  if (hasNewState) replay(prediction, client, own, isCut)
  else for (const group of groups) loadFields(group, own, latestOf(prediction), 0)
  for (let tick = 0; tick < dueCount; tick++) advance(prediction, client, own)

  // Frames fall between ticks, so the entity is drawn with a share of its last stride still to go.
  const undone = 1 - prediction.spareMs / tickMs
  const latest = latestOf(prediction)
  const shown = scratch.state
  for (let at = 0; at < shown.length; at++) shown[at] = latest[at] - undone * stride[at]
  carried(shown, riding, shown)
  for (let at = 0; at < shown.length; at++) shown[at] += error[at]
  drawState(groups, own, shown)
  drawPassengers(riding, own, client.viewTime, kept)
}

/** Runs the pending inputs again, from the server's newest state, which the entity's columns hold. */
function replay(prediction: Prediction, client: NetClient, own: number, isCut: boolean): void {
  const { riding, steps, groups, error, beforeReplay, scratch } = prediction
  const { pendingInputs } = client
  const hadTeleported = hasTeleported(prediction)
  carried(beforeReplay, riding, latestOf(prediction))
  let applied = prediction.stepCount
  while (applied > 0 && pendingInputs.includes(steps[applied - 1].input)) applied--
  restoreExact(groups, own, stateAfter(prediction, applied), scratch)
  readState(prediction.confirmed, groups, own, beforeReplay)
  prediction.stepCount = 0
  const carrier = newestCarrier(riding, own)
  showNewestObstacles(prediction, own, carrier)
  try {
    board(riding, carrier)
    for (const input of pendingInputs) runStep(prediction, client, own, input, true)
  } finally {
    copyObstacles(prediction, loadFields)
  }
  followCarrier(riding)

  // Near a teleport the two runs may differ in whether they took it, and that must not be drawn as a slide.
  if (isCut || hadTeleported || hasTeleported(prediction)) {
    error.fill(0)
    measureStride(prediction)
    return
  }
  if (prediction.options.easeMs === 0) return
  const afterReplay = carried(scratch.state, riding, latestOf(prediction))
  const correction = changeBetween(scratch.change, groups, beforeReplay, afterReplay)
  for (let at = 0; at < error.length; at++) error[at] -= correction[at]
}

function hasTeleported({ steps, stepCount }: Prediction): boolean {
  for (let index = 0; index < stepCount; index++) if (steps[index].hasTeleported) return true
  return false
}

/** Sends one tick's input, and moves by it. */
function advance(prediction: Prediction, client: NetClient, own: number): void {
  const input = client.input(prediction.options.controls())
  // An input that the server will have no time for is not pending, and moves nothing.
  if (client.pendingInputs.at(-1) !== input) return void prediction.stride.fill(0)
  showNewestObstacles(prediction, own, prediction.riding.carrier)
  try {
    runStep(prediction, client, own, input, false)
  } finally {
    copyObstacles(prediction, loadFields)
  }
  measureStride(prediction)
  if (prediction.steps[prediction.stepCount - 1].hasTeleported) prediction.error.fill(0)
}

function runStep(prediction: Prediction, { tickRate }: NetClient, own: number, input: Input, isReplay: boolean): void {
  const { steps } = prediction
  const before = latestOf(prediction)
  if (prediction.stepCount === steps.length) steps.push({ input, state: before.slice(), hasTeleported: false })
  const step = steps[prediction.stepCount++]
  step.input = input
  step.hasTeleported = false
  // If `move` throws, the step has changed nothing.
  step.state.set(before)
  prediction.running = step
  try {
    prediction.options.move(own, input, prediction.snapshotTime + (prediction.stepCount * 1000) / tickRate, isReplay)
  } finally {
    prediction.running = undefined
  }
  readState(step.state, prediction.groups, own, before)
}

function measureStride(prediction: Prediction): void {
  const { steps, stepCount, groups, stride } = prediction
  if (stepCount === 0 || steps[stepCount - 1].hasTeleported) stride.fill(0)
  else changeBetween(stride, groups, stateAfter(prediction, stepCount - 1), latestOf(prediction))
}

/** Puts the obstacles and the carrier in their newest state, for `move`, and keeps what was drawn of them. */
function showNewestObstacles(prediction: Prediction, own: number, carrier: number | undefined): void {
  const { obstacles } = prediction
  const given = prediction.options.obstacles?.()
  let count = 0
  for (let index = 0; given && index < given.length; index++)
    if (given[index] !== own) obstacles[count++] = given[index]
  if (carrier !== undefined) obstacles[count++] = carrier
  prediction.obstacleCount = count
  const length = count * prediction.layout.absent.length
  if (prediction.drawn.length < length) prediction.drawn = new Float64Array(2 * length)
  copyObstacles(prediction, saveFields)
  for (let index = 0; index < count; index++) writeNewest(prediction.mirror, obstacles[index])
}

function copyObstacles({ layout, drawn, obstacles, obstacleCount }: Prediction, copy: typeof saveFields): void {
  for (let index = 0; index < obstacleCount; index++)
    for (const group of layout.groups) copy(group, obstacles[index], drawn, index * layout.absent.length)
}
