import type { Shape } from '../geometry/shape.ts'
import { groupBy } from '../rig/clips/group-by.ts'
import { findBone, type Skeleton } from '../rig/clips/skeleton.ts'
import { shapeOf } from '../rig/compile.ts'
import { checkRig, type Rig, type RigHitbox } from '../rig/format.ts'
import { type Character, spacingFor } from './character.ts'
import { zonesOf } from './parts.ts'
import { createPoser, POSES } from './poses.ts'
import { ballRound, directionOf, gridOf, pixelsOf } from './rays.ts'

/** How well hitboxes stand for a mesh, as shares from 0 to 1. */
export interface RigScore {
  /** Of the rays that hit the mesh, those that also hit a hitbox. */
  caught: number
  /** Of the rays that hit a hitbox, those that miss the mesh. */
  air: number
  /** The same for each zone. A ray at a zone's part of the mesh is caught only by a hitbox of that zone. */
  zones: Record<string, { caught: number; air: number }>
}

/** Counts of rays: at the mesh, of those caught, at the hitboxes, and of those on air. */
type Tally = { mesh: number; caught: number; rig: number; air: number }

const emptyTally = (): Tally => ({ mesh: 0, caught: 0, rig: 0, air: 0 })
const sharesOf = ({ mesh, caught, rig, air }: Tally): { caught: number; air: number } => ({
  caught: mesh > 0 ? caught / mesh : 1,
  air: air / (rig || 1),
})

/** Scores a rig against a character's skinned triangles, on poses and rays that `fitRig` never uses. */
export function scoreRig(character: Character, rig: Rig): RigScore {
  const { skeleton, surfaces, facets } = character
  const { placed, modelScale } = placeRig(rig, skeleton)
  const boneZones = zonesInRig(character, placed)
  const skins = groupBy(facets, ({ bone }) => boneZones[bone])
  const zones = [...new Set([...placed.map(({ hitbox }) => hitbox.zone), ...skins.keys()])]
  const groups = zones.map((zone) => skins.get(zone) ?? [])
  const subject = { surfaces, groups, spacing: spacingFor(character, modelScale, 1500) }
  const poseOf = createPoser(skeleton, modelScale)
  const total = emptyTally()
  const tallies = zones.map(emptyTally)
  for (const number of POSES.scoring) {
    const pose = poseOf(number)
    const balls = placed.map(({ shape, bone }) => ballRound(shape, pose, bone))
    const grid = gridOf(subject, pose, directionOf(number), balls)
    function count(tally: Tally, onMesh: Iterable<number>, onRig: Set<number>): void {
      for (const pixel of onMesh) {
        tally.mesh++
        if (onRig.has(pixel)) tally.caught++
      }
      tally.rig += onRig.size
      for (const pixel of onRig) if (grid.meets[pixel] === 0) tally.air++
    }
    const onZones = zones.map((zone) =>
      placed.flatMap(({ hitbox, shape, bone }) => (hitbox.zone === zone ? pixelsOf(shape, bone, grid) : [])),
    )
    for (const [index, tally] of tallies.entries()) count(tally, grid.pixels[index], new Set(onZones[index]))
    count(total, new Set(grid.pixels.flat()), new Set(onZones.flat()))
  }
  return { ...sharesOf(total), zones: Object.fromEntries(zones.map((zone, at) => [zone, sharesOf(tallies[at])])) }
}

/** A bone is in the zone of its first hitbox. One with none follows its parent, unless their names set them apart. */
function zonesInRig({ skeleton, facets }: Character, placed: PlacedHitbox[]): string[] {
  const named = zonesOf(skeleton, facets)
  const given = new Map(placed.toReversed().map(({ bone, hitbox }) => [bone, hitbox.zone]))
  const zones: string[] = []
  for (const [bone, { parent }] of skeleton.bones.entries())
    zones.push(given.get(bone) ?? (named[bone] === named[parent] ? zones[parent] : named[bone]))
  return zones
}

/** A hitbox, with its shape and the index of its bone in a skeleton. */
export interface PlacedHitbox {
  hitbox: RigHitbox
  shape: Shape
  bone: number
}

/** Checks a rig, and finds its bones in a skeleton. */
export function placeRig(rig: Rig, skeleton: Skeleton): { placed: PlacedHitbox[]; modelScale: number } {
  const { hitboxes, bones, modelScale = 1 } = checkRig(rig)
  const indices = bones.map((name) => findBone(skeleton.bones, name, 'the rig'))
  const placed = hitboxes.map((hitbox) => ({
    hitbox,
    shape: shapeOf(hitbox),
    bone: indices[bones.indexOf(hitbox.bone)],
  }))
  return { placed, modelScale }
}
