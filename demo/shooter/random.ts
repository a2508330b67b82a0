import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'

/** Draws evenly from `min` up to `max`. */
export type Random = (min: number, max: number) => number

/** Makes a seeded source of numbers. */
export function createRandom(seed: number): Random {
  const generator = xoroshiro128plus(seed)
  // Close seeds start out alike; a jump parts them.
  generator.jump()
  return (min, max) => min + (max - min) * uniformFloat64(generator)
}

/** Draws the seed of another source, so that each player's luck is their own. */
export const drawSeed = (random: Random): number => Math.floor(random(0, 2 ** 32))
