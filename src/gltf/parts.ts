import { rewindError } from '../check.ts'
import { groupBy } from '../rig/clips/group-by.ts'
import { ancestryOf, bonesNamed, type NamedBone, type Skeleton } from '../rig/clips/skeleton.ts'
import { isFinger, isNeck, zoneOfName } from './names.ts'
import { areaOfAll, type Facet } from './surface.ts'

/** The triangles that the hitboxes of one bone stand for. */
export interface Part {
  bone: number
  zone: string
  facets: Facet[]
}

/** The most hitboxes that a fit may be asked for. */
export const MAX_HITBOXES = 128

/** A bone with less than this share of the skin gives it to the bone above. */
const SMALLEST_SHARE = 0.004

/** Divides a body into at most `limit` parts, in the skeleton's order. */
export function partsOf(skeleton: Skeleton, facets: Facet[], limit: number): Part[] {
  const { bones } = skeleton
  const carrying = [...new Set(facets.map(({ bone }) => bone))]
  const zones = zonesOf(skeleton, facets)
  // Fingers count as their hand, and the jaw, eyes and hair as the head.
  const ownerOf = (bone: number): number => {
    const line = ancestryOf(bones, bone)
    return line.findLast((one) => zones[one] === 'head') ?? line.find((one) => !isFinger(bones[one].name)) ?? bone
  }
  const owners = new Map(carrying.map((bone) => [bone, ownerOf(bone)]))
  const groups = groupBy(facets, ({ bone }) => owners.get(bone) ?? bone)
  const parts = mergeSmallest(
    bones,
    [...groups].map(([bone, own]) => ({ bone, zone: zones[bone], facets: own })),
    limit,
  )
  return parts.sort((a, b) => a.bone - b.bone)
}

/** What a rig calls a bone: its name or, if that could mean another, its alias. */
export function nameInRig(bones: NamedBone[], bone: number): string {
  const { name, alias } = bones[bone]
  const [found, ...others] = bonesNamed(bones, name)
  if (name !== '' && found === bone && others.length === 0) return name
  if (alias) return alias
  throw rewindError(`a bone that needs a hitbox has no name of its own (${JSON.stringify(name)}); rename it.`)
}

const leastBy = (parts: Part[], costOf: (part: Part) => number): Part => {
  const costs = parts.map(costOf)
  return parts[costs.indexOf(Math.min(...costs))]
}

/** Joins each tiny part to the one above it, and then the smallest parts, until there are at most `limit`. */
function mergeSmallest(bones: NamedBone[], all: Part[], limit: number): Part[] {
  const parts = new Map(all.map((part) => [part.bone, part]))
  const areas = new Map(all.map((part) => [part, areaOfAll(part.facets)]))
  const areaOf = (part: Part): number => areas.get(part) ?? 0
  const tiny = SMALLEST_SHARE * all.reduce((sum, part) => sum + areaOf(part), 0)
  function above({ bone }: Part): Part | undefined {
    let at = bones[bone].parent
    while (at >= 0 && !parts.has(at)) at = bones[at].parent
    return parts.get(at)
  }
  function merge(part: Part, host: Part): void {
    parts.delete(part.bone)
    for (const facet of part.facets) host.facets.push(facet)
    areas.set(host, areaOf(host) + areaOf(part))
  }
  /**
   * The part to join to one that has none above it, such as the hips, a foot that hangs from its IK target, or a loose
   * wheel. That is the nearest in the tree of bones, and of those the largest.
   */
  function nearest(part: Part): Part {
    const line = new Set(ancestryOf(bones, part.bone))
    const stepsTo = ({ bone, zone }: Part): number =>
      zone === 'head' ? Infinity : ancestryOf(bones, bone).filter((one) => !line.has(one)).length
    const others = [...parts.values()].filter((other) => other !== part)
    return leastBy(
      others.sort((a, b) => areaOf(b) - areaOf(a)),
      stepsTo,
    )
  }

  const bySize = all.toSorted((a, b) => areaOf(a) - areaOf(b))
  const largest = bySize[bySize.length - 1]
  // However small a neck is, without a hitbox it leaves a gap under the head.
  const isVital = ({ bone, zone }: Part): boolean => zone === 'head' || isNeck(bones[bone].name)
  for (const part of bySize.slice(0, -1)) {
    const isEmpty = areaOf(part) === 0
    if (!isEmpty && (areaOf(part) >= tiny || isVital(part))) continue
    const isLoose = isEmpty || !bones[part.bone].joint || parts.size > MAX_HITBOXES
    const host = above(part) ?? (isLoose && parts.has(largest.bone) ? largest : undefined)
    if (host) merge(part, host)
  }

  // The cheapest part is merged first. A neck costs more, as does a part that would change zone, and the head most.
  function costOf(part: Part): number {
    if (part.zone === 'head') return limit > 1 ? Infinity : 0
    return areaOf(part) * (above(part)?.zone === part.zone && !isVital(part) ? 1 : 4)
  }
  while (parts.size > limit) {
    const part = leastBy([...parts.values()], costOf)
    merge(part, above(part) ?? nearest(part))
  }
  return [...parts.values()]
}

/** The zone of each bone. One whose name says nothing is in its parent's zone. */
export function zonesOf({ bones }: Skeleton, facets: Facet[]): string[] {
  const carrying = [...new Set(facets.map(({ bone }) => bone))].filter((bone) => bone >= 0)
  const zones: string[] = []
  for (const { name, parent } of bones)
    zones.push(zones[parent] === 'head' ? 'head' : (zoneOfName(name) ?? zones[parent] ?? 'body'))
  if (carrying.some((bone) => zones[bone] === 'head')) return zones
  // Rigify's head is the last of its spine bones, and some rigs end at the neck.
  const isTop = (name: string): boolean => isNeck(name) || /^(DEF-)?spine\.?006$/.test(name)
  const top = Math.min(...carrying.filter((bone) => isTop(bones[bone].name)))
  for (const [bone, { parent }] of bones.entries()) if (bone === top || zones[parent] === 'head') zones[bone] = 'head'
  return zones
}
