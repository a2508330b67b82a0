// Controls are read once a tick, so a key that goes down and up in between would be missed. A press waits for that read.
import { rewindError } from '../../check.ts'
import type { Input } from '../protocol.ts'
import { type InputLayout, quantiseInput } from '../state/input.ts'

/** The fields that were pressed since the last input, with their values. */
export interface Presses {
  readonly layout: InputLayout
  readonly waiting: Map<string, number>
}

/** No presses. */
export const createPresses = (layout: InputLayout): Presses => ({ layout, waiting: new Map() })

/** Keeps a value for the next input. Throws if the protocol could not carry it. */
export function press({ layout, waiting }: Presses, name: string, value = 1): void {
  const field = layout.find((each) => each.name === name)
  if (!field) {
    const names = layout.map((each) => each.name).join(', ')
    throw rewindError(`press got "${name}", which is not in the protocol. Its inputs are: ${names || 'none'}.`)
  }
  quantiseInput([field], { [name]: value }, 'the press')
  waiting.set(name, value)
}

/** The controls with the waiting presses put in, which then wait no longer. */
export function withPresses({ waiting }: Presses, controls: Input): Input {
  if (waiting.size === 0) return controls
  const input = { ...controls, ...Object.fromEntries(waiting) }
  waiting.clear()
  return input
}
