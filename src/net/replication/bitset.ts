// Sets of net ids, one bit each, so that a snapshot passes over 32 entities at a time.

/** Whether a net id is in a set. */
export const hasBit = (set: Int32Array, netId: number): boolean => (set[netId >> 5] & (1 << netId)) !== 0

/** Puts a net id in a set, or takes it out. */
export function setBit(set: Int32Array, netId: number, isIn: boolean): void {
  set[netId >> 5] = isIn ? set[netId >> 5] | (1 << netId) : set[netId >> 5] & ~(1 << netId)
}

/** The lowest net id in `bits`, which are some of a set's word number `word`. */
export const lowestNetId = (word: number, bits: number): number => 32 * word + 31 - Math.clz32(bits & -bits)

/** The next net id after `netId` in a set of `words` words, going round from the last to the first; −1 if it is empty. */
export function nextNetIdIn(set: Int32Array, words: number, netId: number): number {
  const start = (netId + 1) >> 5
  for (let step = 0; step <= words && words > 0; step++) {
    const word = (start + step) % words
    const bits = step === 0 ? set[word] & (-1 << (netId + 1)) : set[word]
    if (bits !== 0) return lowestNetId(word, bits)
  }
  return -1
}
