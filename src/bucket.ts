/**
 * A token bucket, which every rate limit in the library is made of. Time adds tokens up to a capacity, and each use
 * takes some away. A caller that cannot know a cost in advance may subtract it afterwards, and leave the bucket in debt.
 */
export interface Bucket {
  tokens: number
  /** When time last added tokens, in milliseconds. */
  refilledAt: number
}

/** Makes a bucket that is full at its first refill. */
export const createBucket = (): Bucket => ({ tokens: Infinity, refilledAt: -Infinity })

/** Adds the tokens that the time since the last refill has earned, and returns how many the bucket now holds. */
export function refill(bucket: Bucket, now: number, perSecond: number, capacity: number): number {
  const earned = now > bucket.refilledAt && perSecond > 0 ? ((now - bucket.refilledAt) * perSecond) / 1000 : 0
  bucket.refilledAt = Math.max(bucket.refilledAt, now)
  bucket.tokens = Math.min(capacity, bucket.tokens + earned)
  return bucket.tokens
}

/** Takes a token if the bucket holds one, and returns whether it did. */
export function take(bucket: Bucket): boolean {
  if (bucket.tokens < 1) return false
  bucket.tokens--
  return true
}
