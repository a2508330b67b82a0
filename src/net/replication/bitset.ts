// Sets of slots, one bit each, so that a snapshot passes over 32 entities at a time.

/** Whether a slot is in a set. */
export const hasBit = (set: Int32Array, slot: number): boolean => (set[slot >> 5] & (1 << slot)) !== 0

/** Puts a slot in a set, or takes it out. */
export function setBit(set: Int32Array, slot: number, isIn: boolean): void {
  set[slot >> 5] = isIn ? set[slot >> 5] | (1 << slot) : set[slot >> 5] & ~(1 << slot)
}

/** The lowest slot in `bits`, which are some of a set's word number `word`. */
export const lowestSlot = (word: number, bits: number): number => 32 * word + 31 - Math.clz32(bits & -bits)

/** The first slot of a set's `words` words that comes after `slot`, going round from the last to the first; −1 if it has none. */
export function nextSlotIn(set: Int32Array, words: number, slot: number): number {
  const start = (slot + 1) >> 5
  for (let step = 0; step <= words && words > 0; step++) {
    const word = (start + step) % words
    const bits = step === 0 ? set[word] & (-1 << (slot + 1)) : set[word]
    if (bits !== 0) return lowestSlot(word, bits)
  }
  return -1
}
