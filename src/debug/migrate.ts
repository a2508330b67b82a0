import { foldName } from '../combat/weapon.ts'
import type { ShotReport } from './report.ts'

/**
 * Brings a checked report of version 1 to version 2, in place. Its findings stay as they are. Its inputs gain the
 * settings under which today's rules give the verdict that it was given.
 */
export function migrateVersion1(report: ShotReport): void {
  const { weapon, evidence, rigs } = report
  report.version = 2
  evidence.cornerToleranceExtents = 'Infinity'
  Object.assign(evidence.shooter, {
    held: 0,
    respawnedAt: '-Infinity',
    dyingReadyAt: '-Infinity',
  })
  if (!weapon) return
  weapon.passesCover = true
  const hitboxes = rigs.flatMap((rig) => rig.hitboxes)
  const zones = hitboxes.map(({ zone }) => zone)
  const materials = hitboxes.map(({ material = 'flesh' }) => material)
  const wallMaterials = (evidence.walls ?? []).flatMap(({ material }) => material || [])
  keepUnmatched(weapon.zones, zones, 1)
  keepUnmatched(weapon.materials, materials, 1)
  keepUnmatched(weapon.penetration, [...materials, ...wallMaterials], 0)
}

/** Names matched letter for letter then. One that only matches now gets an entry of its own, with what it counted as. */
function keepUnmatched(table: Record<string, number> | undefined, names: string[], unlisted: number): void {
  if (!table) return
  const listed = new Set(Object.keys(table).map(foldName))
  for (const name of names) if (!Object.hasOwn(table, name) && listed.has(foldName(name))) table[name] = unlisted
}
