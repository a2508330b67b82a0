// Moves the player's own entity at once, by the game's own movement, and hides the server's corrections.

import * as v from 'valibot'
import { callback, fields, nonNegative, rewindError } from '../../check.ts'
import type { Input } from '../protocol.ts'
import { catchUpTicks } from '../state/input.ts'
import { type Group, type Layout, loadFields, saveFields } from '../state/layout.ts'
import type { Displaced } from './displaced.ts'
import { type Mirror, newestCut, writeNewest } from './mirror.ts'
import { blankState, changeBetween, drawState, groupsOf, type OwnState, readState, restoreExact } from './own-state.ts'
import { board, carried, createRiding, drawPassengers, followCarrier, newestCarrier, type Riding } from './riding.ts'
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
  /**
   * How a carrier is turned, as a quaternion read from its columns. Default: its first `quaternion` field, or else its
   * first `angle` as a turn about y (about z in a game of x and y).
   */
  rotationOf?: (carrier: number) => ArrayLike<number>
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
  rotationOf: v.optional(callback<Given['rotationOf']>()),
  easeMs: v.optional(nonNegative, 100),
})

/** One run of `move`, for an input that the server has yet to apply. */
interface Step {
  readonly input: Input
  /** The own entity after it. */
  state: OwnState
  hasTeleported: boolean
}

/** What is kept from frame to frame. */
export interface Prediction {
  readonly mirror: Mirror
  readonly layout: Layout
  readonly options: v.InferOutput<typeof predictOption>
  readonly riding: Riding
  /** The own entity after the last input that the server has applied, and after each input since. */
  confirmed: OwnState
  steps: Step[]
  /** The step whose `move` is running. */
  running: Step | undefined
  /** How far the last input changed each field. */
  stride: Float64Array
  /** What is left of the corrections. It is added to what is drawn, and fades. */
  error: Float64Array
  /** What was drawn of the obstacles, while their columns hold their newest state. */
  drawn: Float64Array
  /** The snapshot that `confirmed` came from. */
  snapshotTime: number
  cut: string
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
    riding: createRiding(displaced, options.rotationOf),
    confirmed: blankState(layout),
    steps: [],
    running: undefined,
    stride: new Float64Array(layout.absent.length),
    error: new Float64Array(layout.absent.length),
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

/** Notes that the running `move` has teleported the player. */
export function noteTeleport(prediction: Prediction | undefined): void {
  if (!prediction?.running)
    throw rewindError('client.teleport was called outside "predict.move". Call it there, when the step is a teleport.')
  prediction.running.hasTeleported = true
}

const latestOf = ({ steps, confirmed }: Prediction): OwnState => steps.at(-1)?.state ?? confirmed

/** Sends the inputs that are due, and takes the own entity from the server's newest state to the one to draw now. */
export function predictFrame(prediction: Prediction, client: NetClient, snapshotTime: number, now: number): void {
  const { mirror, options, riding } = prediction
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
  const groups = groupsOf(mirror.world, prediction.layout, own)
  const cut = newestCut(mirror, own)
  const isCut = hasStalled || cut !== prediction.cut
  const hasNewState = isCut || snapshotTime !== prediction.snapshotTime
  prediction.cut = cut
  prediction.snapshotTime = snapshotTime

  const kept = options.easeMs > 0 ? Math.exp(-frameMs / options.easeMs) : 0
  prediction.error = prediction.error.map((error) => error * kept)
  followCarrier(riding)
  if (hasNewState) replay(prediction, client, own, groups, isCut)
  else for (const group of groups) loadFields(group, own, latestOf(prediction), 0)
  for (let tick = 0; tick < dueCount; tick++) advance(prediction, client, own, groups)

  // Frames fall between ticks, so the entity is drawn with a share of its last stride still to go.
  const undone = 1 - prediction.spareMs / tickMs
  const between = latestOf(prediction).map((value, at) => value - undone * prediction.stride[at])
  const shown = carried(riding, between).map((value, at) => value + prediction.error[at])
  drawState(groups, own, shown)
  drawPassengers(riding, own, client.viewTime, kept)
}

/** Runs the pending inputs again, from the server's newest state, which the entity's columns hold. */
function replay(prediction: Prediction, client: NetClient, own: number, groups: Group[], isCut: boolean): void {
  const { riding, steps: oldSteps } = prediction
  const oldLatest = latestOf(prediction)
  const before = carried(riding, oldLatest)
  const applied = oldSteps.findLast(({ input }) => !client.pendingInputs.includes(input))
  restoreExact(groups, own, applied?.state ?? prediction.confirmed)
  prediction.confirmed = readState(groups, own, oldLatest)
  prediction.steps = []
  const carrier = newestCarrier(riding, own)
  amongObstacles(prediction, own, carrier, () => {
    board(riding, carrier)
    for (const input of client.pendingInputs) runStep(prediction, client, own, groups, input, true)
  })
  followCarrier(riding)

  // Near a teleport the two runs may differ in whether they took it, and that must not be drawn as a slide.
  if (isCut || [...oldSteps, ...prediction.steps].some(({ hasTeleported }) => hasTeleported)) {
    prediction.error.fill(0)
    prediction.stride = lastStrideOf(prediction, groups)
    return
  }
  if (prediction.options.easeMs === 0) return
  const correction = changeBetween(groups, before, carried(riding, latestOf(prediction)))
  prediction.error = prediction.error.map((error, at) => error - correction[at])
}

/** Sends one tick's input, and moves by it. */
function advance(prediction: Prediction, client: NetClient, own: number, groups: Group[]): void {
  const input = client.input(prediction.options.controls())
  // An input that the server will have no time for is not pending, and moves nothing.
  if (client.pendingInputs.at(-1) !== input) return void prediction.stride.fill(0)
  amongObstacles(prediction, own, prediction.riding.carrier, () =>
    runStep(prediction, client, own, groups, input, false),
  )
  prediction.stride = lastStrideOf(prediction, groups)
  if (prediction.steps.at(-1)?.hasTeleported) prediction.error.fill(0)
}

function runStep(
  prediction: Prediction,
  { tickRate }: NetClient,
  own: number,
  groups: Group[],
  input: Input,
  isReplay: boolean,
): void {
  const step = { input, state: latestOf(prediction), hasTeleported: false }
  const time = prediction.snapshotTime + (prediction.steps.push(step) * 1000) / tickRate
  prediction.running = step
  try {
    prediction.options.move(own, input, time, isReplay)
  } finally {
    prediction.running = undefined
  }
  step.state = readState(groups, own, step.state)
}

function lastStrideOf({ steps, confirmed }: Prediction, groups: Group[]): Float64Array {
  const last = steps.at(-1)
  if (!last || last.hasTeleported) return new Float64Array(confirmed.length)
  return changeBetween(groups, steps.at(-2)?.state ?? confirmed, last.state)
}

/** Runs `move` with the obstacles and the carrier in their newest state, and then puts back what was drawn of them. */
function amongObstacles(prediction: Prediction, own: number, carrier: number | undefined, move: () => void): void {
  const others = Array.from(prediction.options.obstacles?.() ?? []).filter((eid) => eid !== own)
  if (carrier !== undefined) others.push(carrier)
  const length = others.length * prediction.layout.absent.length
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
