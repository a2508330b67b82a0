// The rule Movement: whatever a player's link does, others never see that player move at over twice its speed, or hang
// in the air. Inputs are applied one a tick, with a few kept in hand to cover an uneven link, and two a tick to clear a
// backlog. A player whose inputs fall too far behind is moved by resting inputs.
import { type Bucket, createBucket, refill, take } from '../../bucket.ts'
import type { Input } from '../protocol.ts'
import { catchUpTicks, type InputLayout, restingInput, restoreInput } from '../state/input.ts'
import type { Drops } from '../wire/drops.ts'
import type { TickClock } from './tick-clock.ts'

/** One connection's inputs that have arrived and wait for a tick. */
export interface InputQueue {
  readonly layout: InputLayout
  /** A ring of rows. Each holds an input's number, its steps, and then its caller's notes. */
  readonly rows: Float64Array
  readonly rowLength: number
  /** Where the rows begin that were applied on this tick, that wait, and that are free. These count rows, and never wrap. */
  firstApplied: number
  firstWaiting: number
  firstFree: number
  /** The highest number that has arrived, and the highest that the game has been given. */
  received: number
  applied: number
  /** What the game is to apply on this tick, and the last input that it was given. */
  current: readonly Input[]
  last: Input | undefined
  /** Each input takes a token, and tokens come only with time, so nobody moves faster on average. */
  readonly speedLimit: Bucket
  /** How many ticks the inputs are behind the server's clock, and the most that they may be. */
  ticksBehind: number
  readonly mostBehind: number
  readonly inHand: InHand
}

/** How many inputs are kept in hand, and the evidence for that. */
interface InHand {
  /** More than this many left after a tick are a backlog. */
  limit: number
  readonly most: number
  /** Whether the last tick had no input. */
  wasEmpty: boolean
  /** The fewest and the most that were left after a tick, since the review at this time. */
  fewestLeft: number
  mostLeft: number
  reviewedAt: number
}

/** What a tick with no input is given. */
export const NO_INPUTS: readonly Input[] = /* @__PURE__ */ Object.freeze([])

const NUMBER = 0
const FIRST_STEP = 1
const MOST_PER_TICK = 2
/** The most play that is kept in hand, however uneven a link is. */
const MOST_IN_HAND_MS = 100
/** Inputs that were kept in hand for this long and never needed are only lag. */
const REVIEW_MS = 3000
/**
 * A page that was hidden never makes up the inputs that it missed, so each input that does come forgives this share of a
 * tick. It is also the most by which a client can slow its own fall.
 */
const FORGIVEN_SHARE = 0.05

/** An empty queue, in which each input has room for `noteLength` numbers of the caller's. */
export function createInputQueue(layout: InputLayout, { tickMs, tickAt }: TickClock, noteLength: number): InputQueue {
  const mostBehind = catchUpTicks(tickMs)
  const most = Math.max(Math.round(MOST_IN_HAND_MS / tickMs), 2)
  const rowLength = FIRST_STEP + layout.length + noteLength
  return {
    layout,
    // A tick's inputs keep their rows while a full queue arrives.
    rows: new Float64Array(2 * (mostBehind + most) * rowLength),
    rowLength,
    firstApplied: 0,
    firstWaiting: 0,
    firstFree: 0,
    received: 0,
    applied: 0,
    current: NO_INPUTS,
    last: undefined,
    speedLimit: createBucket(),
    ticksBehind: 0,
    mostBehind,
    inHand: { limit: 1, most, wasEmpty: true, fewestLeft: Infinity, mostLeft: 0, reviewedAt: tickAt },
  }
}

/** How many inputs wait. */
export const waitingCountOf = (queue: InputQueue): number => queue.firstFree - queue.firstWaiting

const offsetOf = ({ rows, rowLength }: InputQueue, row: number): number => (row * rowLength) % rows.length

/** Queues an input with a number above `received`. Returns the offset in `rows` at which its notes go. */
export function queueInput(queue: InputQueue, number: number, steps: number[], drops: Drops): number {
  drops.input += number - queue.received - 1
  queue.received = number
  const at = offsetOf(queue, queue.firstFree++)
  queue.rows[at + NUMBER] = number
  for (let field = 0; field < steps.length; field++) queue.rows[at + FIRST_STEP + field] = steps[field]
  dropOldest(queue, queue.mostBehind + queue.inHand.most, drops)
  return at + FIRST_STEP + steps.length
}

/** The offset in `rows` of the notes of `current[index]`, or -1 if that is a resting input, which has none. */
export const notesOf = (queue: InputQueue, index: number): number =>
  queue.firstApplied + index < queue.firstWaiting
    ? offsetOf(queue, queue.firstApplied + index) + FIRST_STEP + queue.layout.length
    : -1

/** Whether input `number` has been handed to the game, or never will be. */
export const isPast = (queue: InputQueue, number: number): boolean =>
  queue.firstWaiting === queue.firstFree || queue.rows[offsetOf(queue, queue.firstWaiting) + NUMBER] > number

/**
 * Sets `current` to this tick's inputs, which are new objects that the game may keep. They end at input number
 * `stopAt`, which a shot follows, so that the shooter stands where it predicted.
 */
export function releaseInputs(queue: InputQueue, clock: TickClock, stopAt: number, drops: Drops): void {
  const { speedLimit, inHand, layout, rows } = queue
  const tokens = refill(speedLimit, clock.tickAt, 1000 / clock.tickMs, queue.mostBehind)
  // What the speed limit leaves no time for would only wait for ever.
  dropOldest(queue, Math.floor(tokens) + inHand.limit, drops)
  const count = waitingCountOf(queue) - 1 > inHand.limit ? MOST_PER_TICK : 1
  queue.firstApplied = queue.firstWaiting
  let inputs: Input[] | undefined
  while ((inputs?.length ?? 0) < count && !isPast(queue, stopAt) && take(speedLimit)) {
    const at = offsetOf(queue, queue.firstWaiting++)
    queue.last = restoreInput(layout, rows, at + FIRST_STEP)
    queue.applied = rows[at + NUMBER] >>> 0
    if (inputs) inputs.push(queue.last)
    else inputs = [queue.last]
  }
  queue.current = inputs ?? NO_INPUTS
  if (!queue.last) return

  adjustInHand(inHand, inputs === undefined, waitingCountOf(queue), clock)
  queue.ticksBehind = Math.max(queue.ticksBehind + 1 - queue.current.length * (1 + FORGIVEN_SHARE), 0)
  if (queue.ticksBehind <= queue.mostBehind) return
  // It takes the place of the late input, and so its token too.
  queue.ticksBehind--
  take(speedLimit)
  queue.current = [restingInput(layout, queue.last)]
}

/** Passes over every input that waits, as if it had been applied. */
export function skipInputs(queue: InputQueue): void {
  queue.firstWaiting = queue.firstFree
  queue.applied = queue.received
}

/** Each time that the inputs run out, one more is kept in hand. A review gives up those that were not needed. */
function adjustInHand(inHand: InHand, isEmpty: boolean, left: number, { tickAt }: TickClock): void {
  if (isEmpty && !inHand.wasEmpty) inHand.limit = Math.min(inHand.limit + 1, inHand.most)
  inHand.wasEmpty = isEmpty
  inHand.fewestLeft = Math.min(inHand.fewestLeft, isEmpty ? -1 : left)
  inHand.mostLeft = Math.max(inHand.mostLeft, left)
  if (tickAt - inHand.reviewedAt < REVIEW_MS) return
  inHand.limit = Math.max(Math.min(inHand.limit, inHand.mostLeft - inHand.fewestLeft), 1)
  inHand.fewestLeft = Infinity
  inHand.mostLeft = 0
  inHand.reviewedAt = tickAt
}

function dropOldest(queue: InputQueue, keep: number, drops: Drops): void {
  if (waitingCountOf(queue) <= keep) return
  drops.input += waitingCountOf(queue) - keep
  queue.firstWaiting = queue.firstFree - keep
}
