import type { Clock } from 'bitecs-rewind/net'
import type { Random } from '../shooter/random.ts'
import type { Filter } from './intercept.ts'

/** A page that stops now and then. */
export interface Hitches {
  isHitching(): boolean
  /** Keeps packets waiting through a hitch, as a page's event loop does. */
  receive: Filter
}

const GAP_MS = [1000, 3000] as const

/** Makes hitches whose mean length is `hitchMs`; with 0, none. */
export function createHitches(clock: Clock, hitchMs: number, random: Random): Hitches {
  const hitch = { startMs: 0, endMs: 0 }
  function isHitching(): boolean {
    if (hitchMs === 0) return false
    if (clock.now() >= hitch.endMs) {
      hitch.startMs = clock.now() + random(...GAP_MS)
      hitch.endMs = hitch.startMs + hitchMs * random(0.4, 1.6)
    }
    return clock.now() >= hitch.startMs
  }
  const receive: Filter = (bytes, pass) => {
    const copy = isHitching() && bytes.slice()
    if (copy) clock.at(hitch.endMs, () => pass(copy))
    else pass(bytes)
  }
  return { isHitching, receive }
}
