import { rewindError } from '../../check.ts'
import type { Input, Protocol } from '../protocol.ts'

/** A protocol's input fields, in the order they travel. */
export type InputLayout = readonly { name: string; min: number; max: number; precision: number }[]

const CATCH_UP_MS = 250

/** How many ticks of play a client may make up at once after a stall. The server drops the rest. */
export const catchUpTicks = (tickMs: number): number => Math.max(Math.round(CATCH_UP_MS / tickMs), 2)

/** Lists a protocol's input fields. */
export const createInputLayout = ({ input }: Pick<Protocol, 'input'>): InputLayout =>
  Object.entries(input).map(([name, { min, max, precision = 1 }]) => ({ name, min, max, precision }))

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
  layout.every(
    ({ min, max, precision }, field) =>
      steps[field] >= Math.round(min / precision) && steps[field] <= Math.round(max / precision),
  )

/** The input that these steps stand for. */
export function restoreInput(layout: InputLayout, steps: number[]): Input {
  const input: Record<string, number> = {}
  for (let field = 0; field < layout.length; field++) {
    const { name, min, max, precision } = layout[field]
    input[name] = Math.min(Math.max(steps[field] * precision, min), max)
  }
  return input
}
