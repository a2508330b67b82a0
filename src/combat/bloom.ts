// Bloom widens a weapon's spread with each shot, and shrinks with time. That time is the moment that the shooter saw,
// which a client and the server agree on however long the shot took to arrive.
import type { Carried } from './weapon-table.ts'

/** The degrees that bloom adds to a shot whose shooter saw the moment `time`. */
export function bloomAt({ spec: { bloom }, bloomDegrees, bloomTime }: Carried, time: number): number {
  if (bloom === undefined || bloomDegrees === 0) return 0
  return Math.max(bloomDegrees - (bloom.recoveryDegreesPerSecond * Math.max(time - bloomTime, 0)) / 1000, 0)
}

/** Returns a shot's bloom, and adds that shot to the bloom of the next. */
export function addBloom(carried: Carried, time: number): number {
  const { bloom } = carried.spec
  if (bloom === undefined) return 0
  const degrees = bloomAt(carried, time)
  carried.bloomDegrees = Math.min(degrees + bloom.degreesPerShot, bloom.maxDegrees)
  carried.bloomTime = Math.max(carried.bloomTime, time)
  return degrees
}
