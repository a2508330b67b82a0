import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'
import { MathUtils, Quaternion, Vector3 } from 'three'

/** A repeatable `Math.random` with a generator of its own. */
export function seeded(seed: number) {
  const generator = xoroshiro128plus(seed)
  generator.jump()
  return () => uniformFloat64(generator)
}

/** Seeded chance. It reseeds three's one generator, so only the newest dice are repeatable. */
export function createDice(seed: number) {
  MathUtils.seededRandom(seed * 7919)
  const between = (low: number, high: number) => low + (high - low) * MathUtils.seededRandom()
  const vector = (size: number) => new Vector3(between(-size, size), between(-size, size), between(-size, size))
  return {
    between,
    vector,
    chance: (share: number) => between(0, 1) < share,
    pick: <Item>(items: readonly Item[]) => items[Math.floor(between(0, items.length))],
    direction: () => vector(1).normalize(),
    rotation: () => new Quaternion(...vector(1).toArray(), between(-1, 1)).normalize(),
  }
}

export type Dice = ReturnType<typeof createDice>
