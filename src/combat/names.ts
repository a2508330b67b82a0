// A weapon's multiplier for a name that no hitbox has would never count, and nothing else would show it.
import type { Combat } from './state.ts'
import { foldName, type WeaponSpec } from './weapon.ts'

/** Notes the zones and materials that a weapon names. Rigs may yet be defined, so they are looked for at the next shot. */
export function noteNames({ names }: Combat, { zones, materials }: WeaponSpec): void {
  const note = (kind: 'zone' | 'material', name: string): void => {
    const key = `${kind} ${foldName(name)}`
    if (!names.seen.has(key)) names.unchecked.push({ kind, name })
    names.seen.add(key)
  }
  for (const name of zones.keys()) note('zone', name)
  for (const name of materials.keys()) note('material', name)
}

/** A sentence for each newly noted name that no rig has. */
export const unknownNames = ({ names, history }: Combat): string[] =>
  names.unchecked.splice(0).flatMap(({ kind, name }) => {
    const known = new Set(history.rigs.flatMap(({ hitboxes }) => hitboxes.map((hitbox) => foldName(hitbox[kind]))))
    if (known.has(foldName(name))) return []
    return `a weapon has a multiplier for the ${kind} ${JSON.stringify(name)}, which no rig has so far. Their ${kind}s are: ${[...known].join(', ')}.`
  })
