// The inputs that a client has made, until the server has applied them.
import { type Bucket, createBucket, refill, take } from '../../bucket.ts'
import type { Input } from '../protocol.ts'
import { catchUpTicks, type InputLayout, restoreInput } from '../state/input.ts'
import type { WireInput } from '../wire/client-packet.ts'
import type { WireFrame } from '../wire/frame.ts'

interface SentInput extends WireInput {
  input: Input
  /** False if the server will have no time for it. */
  isPredicted: boolean
}

/** One client's inputs. They are numbered from 1. */
export interface SentInputs {
  readonly layout: InputLayout
  readonly tickRate: number
  /** Those that the server has not applied, which end with number `last`. */
  readonly unapplied: SentInput[]
  last: number
  /** The last that the server is known to have received, and to have applied. */
  received: number
  applied: number
  /** Follows the server's own limit, of one input a tick on average. */
  readonly speedLimit: Bucket
}

/** More than any round trip's worth. Past it the link is dead, and older ones are of no use. */
export const MAX_PENDING_INPUTS = 512

/** The inputs of a client that has made none. */
export const createSentInputs = (layout: InputLayout, tickRate: number): SentInputs => ({
  layout,
  tickRate,
  unapplied: [],
  last: 0,
  received: 0,
  applied: 0,
  speedLimit: createBucket(),
})

/** Adds an input that was made while `frame` was on screen. After a hitch, those past the limit must not be predicted. */
export function addInput(inputs: SentInputs, steps: number[], { had, behind }: WireFrame, now: number): SentInput {
  const { unapplied, speedLimit, tickRate } = inputs
  refill(speedLimit, now, tickRate, catchUpTicks(1000 / tickRate) + 0.5)
  const added = { steps, had, behind, input: restoreInput(inputs.layout, steps), isPredicted: take(speedLimit) }
  inputs.last++
  if (unapplied.push(added) > MAX_PENDING_INPUTS) unapplied.shift()
  return added
}

/** Takes in how far the server has come. */
export function acknowledgeInputs(inputs: SentInputs, received: number, applied: number): void {
  inputs.received = Math.max(inputs.received, received)
  inputs.applied = Math.max(inputs.applied, applied)
  while (inputs.unapplied.length > inputs.last - inputs.applied) inputs.unapplied.shift()
}
