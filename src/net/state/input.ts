import { rewindError } from '../../check.ts'
import type { Input, Protocol } from '../protocol.ts'

/** A protocol's input fields, in the order they travel. */
export type InputLayout = readonly {
  name: string
  min: number
  max: number
  precision: number
  /** The range in steps, and the bits that hold any place in it. */
  leastSteps: number
  mostSteps: number
  bits: number
  /** Whether a resting input keeps its last value. */
  isKept: boolean
}[]

const CATCH_UP_MS = 250

/** How many ticks of play a client may make up at once after a stall. The server drops the rest. */
export const catchUpTicks = (tickMs: number): number => Math.max(Math.round(CATCH_UP_MS / tickMs), 2)

/** Lists a protocol's input fields. */
export const createInputLayout = ({ input }: Pick<Protocol, 'input'>): InputLayout =>
  Object.entries(input).map(([name, { min, max, precision = 1, rest }]) => {
    const leastSteps = Math.round(min / precision) | 0
    const mostSteps = Math.round(max / precision) | 0
    const bits = 32 - Math.clz32((mostSteps - leastSteps) | 1)
    return { name, min, max, precision, leastSteps, mostSteps, bits, isKept: rest === 'last' }
  })

/** Each field's count of steps. Throws for a value that is missing or outside its range. */
export const quantiseInput = (layout: InputLayout, input: Input, what = 'the input'): number[] =>
  layout.map(({ name, min, max, precision }) => {
    const value = input[name]
    // An end of the range that was kept in a Float32Array, as π often is, may come back a hair outside it.
    const slack = Math.max(-min, max) * 2 ** -23
    if (typeof value === 'number' && value >= min - slack && value <= max + slack)
      return Math.round(Math.min(Math.max(value, min), max) / precision) | 0
    throw rewindError(`${what} "${name}" is ${value}. The protocol says that it is from ${min} to ${max}.`)
  })

/** Whether `quantiseInput` could have given these steps. */
export const isInRange = (layout: InputLayout, steps: number[]): boolean =>
  layout.every(({ leastSteps, mostSteps }, field) => steps[field] >= leastSteps && steps[field] <= mostSteps)

/** The input that the steps from `at` on stand for. */
export function restoreInput(layout: InputLayout, steps: ArrayLike<number>, at = 0): Input {
  const input: Record<string, number> = {}
  for (let field = 0; field < layout.length; field++) {
    const { name, min, max, precision } = layout[field]
    input[name] = Math.min(Math.max(steps[at + field] * precision, min), max)
  }
  return input
}

/** The input of a player who touches nothing after `last`. A field whose range lacks 0 rests at its nearer end. */
export const restingInput = (layout: InputLayout, last: Input): Input =>
  Object.fromEntries(
    layout.map(({ name, min, max, isKept }) => [name, isKept ? last[name] : Math.min(Math.max(0, min), max)]),
  )
