// Inputs are applied one a tick while they keep pace, and several at once after a gap. Each spends a tick of credit,
// and credit comes only with time.
import type { Input } from '../protocol.ts'
import { catchUpTicks, type InputLayout, restoreInput } from '../state/input.ts'
import type { Drops } from '../wire/drops.ts'
import { SIGHTING_SIZE } from './sighting.ts'

/** One connection's inputs that have arrived and wait for a tick. */
export interface InputQueue {
  /** A ring of rows. Each holds a sighting, the input's number, and its steps. */
  readonly rows: Float64Array
  readonly rowSize: number
  /** Where the rows begin that were last released, that wait, and that are free. These count rows, and never wrap. */
  firstReleased: number
  firstWaiting: number
  firstFree: number
  /** The highest number that has arrived, and the highest that the game has been given. */
  received: number
  applied: number
  credit: number
  /** The most ticks that may be made up at once. */
  readonly mostCredit: number
  /** The fewest inputs that were left over after a tick, and the ticks since that count began. */
  leastSpare: number
  ticks: number
}

/** What a tick with no input is given. */
export const NO_INPUTS: readonly Input[] = /* @__PURE__ */ Object.freeze([])

const NUMBER = SIGHTING_SIZE
const FIRST_STEP = NUMBER + 1
/** Frames never line up with ticks. Keeping up to this many inputs in hand spares others a judder. */
const MOST_SPARE = 2
/** Spare inputs that no tick needed for this many catch-up periods are only lag. */
const REVIEW_PERIODS = 4

/** An empty queue, with full credit. */
export function createInputQueue(layout: InputLayout, tickMs: number): InputQueue {
  const mostCredit = catchUpTicks(tickMs)
  const rowSize = FIRST_STEP + layout.length
  return {
    // A tick's inputs keep their rows while as many again arrive.
    rows: new Float64Array(2 * (mostCredit + MOST_SPARE) * rowSize),
    rowSize,
    firstReleased: 0,
    firstWaiting: 0,
    firstFree: 0,
    received: 0,
    applied: 0,
    credit: mostCredit,
    mostCredit,
    leastSpare: 0,
    ticks: 0,
  }
}

/** How many inputs wait. */
export const waitingCountOf = (queue: InputQueue): number => queue.firstFree - queue.firstWaiting

const offsetOf = ({ rows, rowSize }: InputQueue, row: number): number => (row * rowSize) % rows.length

/** Queues an input with a number above `received`. Returns the offset in `rows` at which its sighting goes. */
export function queueInput(queue: InputQueue, number: number, steps: number[], drops: Drops): number {
  if (number > queue.received + 1) drops.input += number - queue.received - 1
  queue.received = number
  const at = offsetOf(queue, queue.firstFree++)
  queue.rows[at + NUMBER] = number
  for (let field = 0; field < steps.length; field++) queue.rows[at + FIRST_STEP + field] = steps[field]
  dropOldest(queue, queue.mostCredit + MOST_SPARE, drops)
  return at
}

/**
 * Takes the inputs for this tick. If a shot waits for input number `last`, they stop there, and none before it is
 * kept in hand: the shooter is waiting for its verdict. The inputs are new objects, which the game may keep.
 */
export function releaseInputs(
  queue: InputQueue,
  layout: InputLayout,
  last: number | undefined,
  drops: Drops,
): readonly Input[] {
  const spare = spareToKeep(queue)
  dropOldest(queue, Math.floor(queue.credit) + Math.max(spare, 1), drops)
  queue.firstReleased = queue.firstWaiting
  const end =
    last === undefined
      ? Math.max(queue.firstFree - spare, Math.min(queue.firstWaiting + 1, queue.firstFree))
      : queue.firstFree
  let inputs: Input[] | undefined
  while (queue.firstWaiting < end && queue.credit >= 1 && (last === undefined || !isPast(queue, last))) {
    const at = offsetOf(queue, queue.firstWaiting++)
    const input = restoreInput(layout, queue.rows, at + FIRST_STEP)
    if (inputs) inputs.push(input)
    else inputs = [input]
    queue.applied = queue.rows[at + NUMBER] >>> 0
    queue.credit--
  }
  return inputs ?? NO_INPUTS
}

function spareToKeep(queue: InputQueue): number {
  const spare = Math.min(Math.max(waitingCountOf(queue) - 1, 0), MOST_SPARE)
  const unneeded = Math.min(queue.leastSpare, spare)
  const isReview = ++queue.ticks % (REVIEW_PERIODS * queue.mostCredit) === 0
  queue.leastSpare = isReview ? MOST_SPARE : unneeded
  return isReview ? spare - unneeded : spare
}

/** The offset in `rows` of the sighting of this tick's input `index`. */
export const releasedSighting = (queue: InputQueue, index: number): number =>
  offsetOf(queue, queue.firstReleased + index)

/** Whether input `number` has been handed to the game, or never will be. */
export const isPast = (queue: InputQueue, number: number): boolean =>
  queue.firstWaiting === queue.firstFree || queue.rows[offsetOf(queue, queue.firstWaiting) + NUMBER] > number

function dropOldest(queue: InputQueue, keep: number, drops: Drops): void {
  if (waitingCountOf(queue) <= keep) return
  drops.input += waitingCountOf(queue) - keep
  queue.firstWaiting = queue.firstFree - keep
}
