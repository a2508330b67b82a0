import { vec3 } from 'gl-matrix'
import { groupBy } from '../rig/clips/group-by.ts'
import { ancestryOf, type Skeleton } from '../rig/clips/skeleton.ts'
import { isBareHand, isFinger, isHair, isHand, isHeadwear, isProp, isSocket, zoneOfName } from './names.ts'
import { zonesOf } from './parts.ts'
import type { Pose } from './poses.ts'
import { areaOfAll, type Bounds, boundsRound, cornersOf, type Facet, type Surface, skinSurface } from './surface.ts'

/** The facets of one mesh that one bone carries. The bone is -1 if none does. */
export interface Piece {
  surface: Surface
  bone: number
  facets: Facet[]
}

/** Whether to fit a piece and, if that could be wrong, what to tell the user. */
export interface Guess {
  keep: boolean
  note?: string
}

const NAMED_AS_PROP = 'is named as a weapon or a cape'
/** How many times larger, corner to corner, a helmet or a glove may make a head or a hand. Anything larger is a prop. */
const STICKS_OUT = 1.3

const leave = (what: string, why: string): Guess => ({
  keep: false,
  note: `Left out ${what}, which ${why}. To fit it, include it by name.`,
})
const meshOf = ({ surface }: Piece): string => `the mesh ${JSON.stringify(surface.names[0] ?? '')}`
const totalArea = (pieces: Piece[]): number => pieces.reduce((sum, { facets }) => sum + areaOfAll(facets), 0)

/** Guesses, for each piece, whether it is the character's body or a prop: a thing that is held, worn or standing by. */
export function findProps(skeleton: Skeleton, pieces: Piece[], rest: Pose): Guess[] {
  const { bones } = skeleton
  const carried = pieces.filter(({ bone }) => bone >= 0)
  const half = totalArea(carried) / 2
  const mostlySkinned = totalArea(carried.filter(({ surface }) => surface.skinned)) > half
  const areas = new Map([...groupBy(carried, (one) => one.surface)].map(([key, group]) => [key, totalArea(group)]))
  const quoted = (bone: number): string => JSON.stringify(bones[bone].name)

  function byName(piece: Piece): Guess {
    const { bone, surface } = piece
    const { node, names, skinned } = surface
    if (bone < 0) return leave(meshOf(piece), 'is on no bone')
    const doubt = { keep: true, note: `Fitted ${meshOf(piece)} as body. If it is not, exclude it.` }
    // A skinned mesh that is most of the model is the character, even if it is called "Sword_Fighter".
    const isMain = skinned && (areas.get(surface) ?? 0) > half
    if (names.some(isProp) && !isMain) return leave(meshOf(piece), NAMED_AS_PROP)

    // Only what hangs below a part of the body can be carried: the nodes above may be named after the character.
    const line = ancestryOf(bones, skinned ? bone : node)
    const below = line.slice(0, line.findLastIndex((one) => bones[one].joint || zoneOfName(bones[one].name)) + 1)
    const socket = below.findLast((one) => isSocket(bones[one].name))
    if (socket !== undefined) return leave(`the bone ${quoted(socket)}`, NAMED_AS_PROP)
    if (names.some(isProp)) return doubt
    if (skinned || names.some(zoneOfName)) return { keep: true }
    const isHeld = below.some((one) => isHand(bones[one].name))
    if (isHeld && mostlySkinned) return leave(meshOf(piece), `is held by ${quoted(bone)}`)
    return isHeld || mostlySkinned ? doubt : { keep: true }
  }

  const named = new Map(pieces.map((piece) => [piece, byName(piece)]))
  const kept = pieces.filter((piece) => named.get(piece)?.keep)
  const bySize = findBySize(skeleton, kept, rest)
  return pieces.map((piece) => bySize.get(piece) ?? (named.get(piece) as Guess))
}

/** The pieces that are put on a head or in a hand, and stick far out of it. */
function findBySize(skeleton: Skeleton, pieces: Piece[], rest: Pose): Map<Piece, Guess> {
  const { bones } = skeleton
  const zones = zonesOf(
    skeleton,
    pieces.flatMap(({ facets }) => facets[0]),
  )
  const boundsOf = createBounder(pieces, rest)
  const endOf = createEndFinder(skeleton, pieces, zones, rest, boundsOf(pieces))
  const ends = groupBy(pieces, ({ bone }) => endOf(bone))
  const meshes = groupBy(pieces, ({ surface }) => surface)
  const found = new Map<Piece, Guess>()
  for (const [end, group] of ends) {
    if (end < 0) continue
    const isHead = zones[end] === 'head'
    const hasSkin = group.some(({ surface }) => surface.skinned)
    const isWhole = ({ surface }: Piece): boolean =>
      (meshes.get(surface) ?? []).every(({ bone }) => endOf(bone) === end)

    /** Whether a piece may be a thing of its own. */
    function isLoose(piece: Piece): boolean {
      const { surface, bone } = piece
      if (isHead && (isHeadwear(bones[bone].name) || (isWhole(piece) && surface.names.some(isHeadwear)))) return true
      if (isWhole(piece) && surface.names.some(isHead ? isHeadPart : zoneOfName)) return false
      if (isHead) return hasSkin && !surface.skinned
      if (!surface.skinned) return hasSkin || piece !== group[0]
      const isOnHand = bone === end || isFinger(bones[bone].name) || isBareHand(bones[bone].name)
      return (isWhole(piece) || !isOnHand) && !bendsWithOthers(piece)
    }

    const loose = group.filter(isLoose)
    const bare = group.filter((piece) => !isLoose(piece) && !(isHead && piece.surface.names.some(isHair)))
    if (bare.length === 0) continue
    const [bareSize, bareArea] = [sizeOf(boundsOf(bare)), totalArea(bare)]
    for (const piece of loose) {
      if (vec3.length(sizeOf(boundsOf([...bare, piece]))) < STICKS_OUT * vec3.length(bareSize)) continue
      // Where only a stump of neck is skinned, the loose piece is the head itself. On a hand, a small one is a finger.
      const isBody = isHead
        ? Math.min(...bareSize) < Math.max(...sizeOf(boundsOf([piece]))) / 6
        : totalArea([piece]) < bareArea / 2
      if (isBody) continue
      const what = isWhole(piece) ? meshOf(piece) : `the bone ${JSON.stringify(bones[piece.bone].name)}`
      found.set(
        piece,
        leave(what, isHead ? 'sticks far out of the head' : `is held by ${JSON.stringify(bones[end].name)}`),
      )
    }
  }
  return found
}

const isHeadPart = (name: string): boolean => zoneOfName(name) === 'head' || isHair(name)

/** Whether any vertex of a piece follows two bones, as skin does and a solid thing does not. */
const bendsWithOthers = ({ surface, facets }: Piece): boolean =>
  facets.some(({ corners }) => corners.some((corner) => surface.influences[corner].length > 1))

/** Returns a function from a bone to the head or the hand that it is part of, or -1. */
function createEndFinder(
  { bones }: Skeleton,
  pieces: Piece[],
  zones: string[],
  rest: Pose,
  all: Bounds,
): (bone: number) => number {
  const skinned = new Set(pieces.filter(({ surface }) => surface.skinned).map(({ bone }) => bone))
  const aboveSkin = new Set([...skinned].flatMap((bone) => ancestryOf(bones, bone).slice(1)))
  const [width] = sizeOf(all)
  const isOutToTheSide = (bone: number): boolean =>
    zones[bone] === 'body' && Math.abs(rest.frames[bone].position[0] - (all.low[0] + width / 2)) > width / 4
  const ends: number[] = []
  for (const [bone, { name, parent }] of bones.entries()) {
    // Where no name says so, the hand is the last skinned bone of an arm.
    const endsAnArm = skinned.has(bone) && !aboveSkin.has(bone) && (zones[bone] === 'arm' || isOutToTheSide(bone))
    const isEnd = zones[bone] === 'head' || isHand(name) || endsAnArm
    ends.push(ends[parent] >= 0 ? ends[parent] : isEnd ? bone : -1)
  }
  return (bone: number): number => ends[bone]
}

const sizeOf = ({ low, high }: Bounds): vec3 => vec3.subtract([0, 0, 0], high, low)

/** Returns a function that gives the box round some of these pieces, at rest. */
function createBounder(pieces: Piece[], { matrices }: Pose): (some: Piece[]) => Bounds {
  const corners = new Map<Piece, vec3[]>()
  for (const [surface, own] of groupBy(pieces, (piece) => piece.surface)) {
    const vertices = skinSurface(surface, matrices)
    for (const piece of own) corners.set(piece, Object.values(boundsRound(cornersOf(piece.facets, () => vertices))))
  }
  return (some: Piece[]): Bounds => boundsRound(some.flatMap((piece) => corners.get(piece) ?? []))
}
