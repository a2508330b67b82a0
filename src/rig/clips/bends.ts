import type { CharacterControls, Column } from './controls.ts'
import { multiply } from './mix.ts'
import { ancestryOf, findBone, type NamedBone } from './skeleton.ts'

/** A bone that bends. */
interface BentBone {
  /** Its index in the model. */
  bone: number
  /** Where the axes of its nearest bent ancestor, or the root's, start in `Bends.axes`. */
  above: number
  /** The bends that name it, by their place in the controls. The pitch comes after the last. */
  parts: { bend: number; axis: number; share: number }[]
}

/** The turns that `bends` and `pitch` give a character's bones. */
export interface Bends {
  /** Parents first. */
  bent: BentBone[]
  /** Rotations from the model's axes to the world's: the root's, which the caller writes, and then each bent bone's. */
  axes: Float64Array
  /** For each bent bone, the rotation in the world's frame that it adds to its parent's. */
  turns: Float64Array
}

/** Finds the bones that the controls bend. */
export function createBends(bones: NamedBone[], { bends = [], aim = {} }: CharacterControls): Bends {
  const named = [
    ...bends.map(({ axis, bones: shares }) => ({ axis: 'xyz'.indexOf(axis), shares, sign: 1, user: '"bends"' })),
    // A character that faces +Z aims up by turning backwards about X.
    { axis: 0, shares: aim, sign: -1, user: '"aim"' },
  ]
  const parts = named.flatMap(({ axis, shares, sign, user }, bend) =>
    Object.entries(shares).map(([name, share]) => ({
      bone: findBone(bones, name, user),
      bend,
      axis,
      share: sign * share,
    })),
  )
  const indices = [...new Set(parts.map(({ bone }) => bone))].sort((a, b) => a - b)
  const bent = indices.map((bone) => {
    const ancestors = ancestryOf(bones, bones[bone].parent)
    const above = 4 * (1 + indices.findLastIndex((other) => ancestors.includes(other)))
    return { bone, above, parts: parts.filter((part) => part.bone === bone) }
  })
  return { bent, axes: new Float64Array(4 * (bent.length + 1)), turns: new Float64Array(4 * bent.length) }
}

const turn = new Float64Array(4)

/** Sets `turns` for an entity. The axes turn with each bend, so a twisted character still aims straight up. */
export function readBends({ bends, pitch }: CharacterControls, eid: number, { bent, axes, turns }: Bends): void {
  for (let index = 0; index < bent.length; index++) {
    const { above, parts } = bent[index]
    const own = 4 * (index + 1)
    for (let part = 0; part < parts.length; part++) {
      const { bend, axis, share } = parts[part]
      const angle = bends !== undefined && bend < bends.length ? bends[bend].angle : (pitch as Column)
      const half = (share * angle[eid]) / 2
      turn[0] = turn[1] = turn[2] = 0
      turn[axis] = Math.sin(half)
      turn[3] = Math.cos(half)
      multiply(axes, own, axes, part === 0 ? above : own, turn, 0)
    }
    for (let part = 0; part < 3; part++) turn[part] = -axes[above + part]
    turn[3] = axes[above + 3]
    multiply(turns, 4 * index, axes, own, turn, 0)
  }
}
