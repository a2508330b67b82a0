// Sets of slots, one bit each, so that a snapshot passes over 32 entities at a time.

/** Whether a slot is in a set. */
export const hasBit = (set: Int32Array, slot: number): boolean => (set[slot >> 5] & (1 << slot)) !== 0

/** Puts a slot in a set, or takes it out. */
export function setBit(set: Int32Array, slot: number, isIn: boolean): void {
  set[slot >> 5] = isIn ? set[slot >> 5] | (1 << slot) : set[slot >> 5] & ~(1 << slot)
}

/** The lowest slot in `bits`, which are some of a set's word number `word`. */
export const lowestSlot = (word: number, bits: number): number => 32 * word + 31 - Math.clz32(bits & -bits)
