import { quat } from 'gl-matrix'
import * as v from 'valibot'
import { check, fields, positive, rewindError, whole } from '../check.ts'
import { coreCorners, type Shape } from '../geometry/shape.ts'
import type { Quat, Vec3 } from '../geometry/vector.ts'
import { checkRig, type Rig, type RigHitbox } from '../rig/format.ts'
import { type Character, spacingFor } from './character.ts'
import { fitToSides, raysAtHead } from './head.ts'
import { joinMirrored, mirrorShape, twinOf } from './mirror.ts'
import { MAX_HITBOXES, nameInRig, type Part, partsOf } from './parts.ts'
import { createPoser, type Pose } from './poses.ts'
import type { ValuedRays } from './refine.ts'
import { airRound, raysOnSkin, samplePart, setShapes, type Views, viewParts } from './samples.ts'
import { bestShape, refineAll, type SkinSample, shortfallOf, withOneMore } from './shapes.ts'
import { boundsRound, cornersOf, skinSurface } from './surface.ts'

const schema = fields({
  /** The character's height at rest, along Y, in world units. Default: as it is in the file. */
  height: v.optional(positive),
  /** From 1 to 128. Default 24. */
  maxHitboxes: v.optional(whole(1, MAX_HITBOXES), 24),
})

/** What `fitRig` may be told. */
export interface FitOptions extends v.InferInput<typeof schema> {}

/** A further shape is added only if it gains as much as turning this share of all rays from false hits into misses. */
const WORTHWHILE = 0.002
/** The same for a shape that the head takes ahead of the other parts, as a share of the rays at the head. */
const HEAD_WORTHWHILE = 0.02
/** With a larger share of air than this, the head takes shapes ahead of the other parts. */
const MAX_HEAD_AIR = 0.15
/** Besides its first, the head may take this share of the hitboxes ahead of the other parts. */
const HEAD_SHARE = 1 / 6
const MAX_SHAPES_A_PART = 6
/** How many rays near a part are kept from each view: few to search for shapes, and many to polish them. */
const RAYS_A_VIEW = { search: 50, polish: 300 }
/** Rays at the head are worth more than others. Without this discount, the head would win every spare shape. */
const HEAD_DISCOUNT = 0.6

/** The shapes of one part, or of a left and a right part that mirror each other. */
interface Fitting {
  /** Indices of parts: the one that the shapes are on, and then its twin if that is another. */
  parts: number[]
  shapes: Shape[]
  /** How much its gains count when parts compete for a further shape. */
  claim: number
  /** The rays near the part, valued by what the other parts catch now. */
  sample(raysAView?: number): SkinSample
  /** Takes these shapes, and tells the other parts. */
  use(shapes: Shape[]): void
}

/** Fits hitboxes to a character, over many poses and from all sides. The same character gives the same rig. */
export function fitRig(character: Character, options: FitOptions = {}): Rig {
  const { height, maxHitboxes } = check('the fit options', schema, options)
  const { skeleton, surfaces, facets } = character
  const ownHeight = heightOf(character)
  if (height !== undefined && ownHeight === 0)
    throw rewindError('the model is flat along Y, so it cannot be given a height; export it with Y up.')
  const scale = height === undefined ? 1 : Number((height / ownHeight).toPrecision(6))
  const spacing = spacingFor(character, scale, 2000)
  const poseOf = createPoser(skeleton, scale)
  const rest = poseOf(0)
  const viewsOf = (parts: Part[]): Views => viewParts(parts, surfaces, spacing, poseOf)
  const sidesOf = (head: Part): ValuedRays[] => raysAtHead(head, surfaces, rest, scale * ownHeight)
  let views = viewsOf(partsOf(skeleton, facets, maxHitboxes))
  let shapes = fitParts(views, rest, maxHitboxes, sidesOf)

  // Air round a head gives false headshots. If there is much of it, the fit starts again, with the head served first.
  const head = views.parts.findIndex(isHead)
  if (head >= 0 && airRound(views, head) > MAX_HEAD_AIR) {
    const headShapes = fitAlone(viewsOf([views.parts[head]]), 1 + Math.floor(HEAD_SHARE * maxHitboxes))
    if (headShapes.length > shapes[head].length) {
      const { bone } = views.parts[head]
      views = viewsOf(partsOf(skeleton, facets, maxHitboxes + 1 - headShapes.length))
      shapes = fitParts(views, rest, maxHitboxes, sidesOf, { bone, shapes: headShapes })
    }
  }

  // Sizes are rounded in proportion to the model: to a millimetre, for a person who is measured in metres.
  const decimals = Math.max(0, 1 - Math.floor(Math.log10(spacing) + 0.3))
  const hitboxes = views.parts.flatMap(({ bone, zone }, part) =>
    shapes[part].map((shape) => hitboxOf(nameInRig(skeleton.bones, bone), zone, shape, decimals)),
  )
  const bones = [...new Set(hitboxes.map(({ bone }) => bone))]
  return checkRig({ version: 1, ...(height === undefined ? {} : { modelScale: scale }), bones, hitboxes })
}

function heightOf({ skeleton, surfaces, facets }: Character): number {
  const { matrices } = createPoser(skeleton, 1)(0)
  const vertices = surfaces.map((surface) => skinSurface(surface, matrices))
  const { low, high } = boundsRound(cornersOf(facets, (surface) => vertices[surface]))
  return high[1] - low[1]
}

const isHead = ({ zone }: Part): boolean => zone === 'head'

/** The shapes, up to `most`, that are worth giving to the only part in the views. */
function fitAlone(views: Views, most: number): Shape[] {
  const sample = samplePart(views, 0, RAYS_A_VIEW.search)
  let shapes = [bestShape(sample)]
  while (shapes.length < Math.min(most, MAX_SHAPES_A_PART)) {
    const more = withOneMore(shapes, sample)
    const gain = shortfallOf(shapes, sample.valued) - shortfallOf(more, sample.valued)
    if (gain < HEAD_WORTHWHILE * raysOnSkin(views)) break
    shapes = more
  }
  return shapes
}

/** The shapes of each part. Each is fitted to what its neighbours leave, so that no gap stays between them. */
function fitParts(
  views: Views,
  rest: Pose,
  maxHitboxes: number,
  sidesOf: (head: Part) => ValuedRays[],
  given?: { bone: number; shapes: Shape[] },
): Shape[][] {
  const placed: Shape[][] = []
  const fittings: Fitting[] = []
  for (let waiting = [...views.parts.keys()]; waiting.length > 0; ) {
    const [part] = waiting
    const twin = twinOf(views, part, waiting, rest)
    fittings.push(createFitting(views, rest, placed, part, twin))
    waiting = waiting.filter((other) => other !== part && other !== twin)
  }
  for (const { use, sample, parts } of fittings)
    use(views.parts[parts[0]].bone === given?.bone ? given.shapes : [bestShape(sample())])
  const spare = maxHitboxes - placed.flat().length
  spendSpare(fittings, spare, WORTHWHILE * raysOnSkin(views))
  for (const { use, sample, shapes, parts } of fittings) {
    const dense = sample(RAYS_A_VIEW.polish)
    const polished = refineAll(shapes, dense.valued)
    const part = views.parts[parts[0]]
    use(isHead(part) ? fitToSides(polished, dense, sidesOf(part)) : polished)
  }
  return placed
}

function createFitting(views: Views, rest: Pose, placed: Shape[][], part: number, twin: number | undefined): Fitting {
  const [bone, twinBone] = [part, twin ?? part].map((index) => views.parts[index].bone)
  const fitting: Fitting = {
    parts: [...new Set([part, twin ?? part])],
    shapes: [],
    claim: isHead(views.parts[part]) ? HEAD_DISCOUNT : 1,
    sample(raysAView = RAYS_A_VIEW.search): SkinSample {
      const own = samplePart(views, part, raysAView)
      if (twin === undefined) return own
      return joinMirrored(own, twin === part ? own : samplePart(views, twin, raysAView), twinBone, bone, rest)
    },
    use(shapes: Shape[]): void {
      fitting.shapes = shapes
      for (const index of fitting.parts) {
        placed[index] = index === part ? shapes : shapes.map((shape) => mirrorShape(shape, bone, twinBone, rest))
        setShapes(views, index, placed[index])
      }
    },
  }
  return fitting
}

/** Gives further shapes, one by one, to the part that gains most from one. */
function spendSpare(fittings: Fitting[], spare: number, leastGain: number): void {
  // An offer is what a part would gain from one more shape. Working that out is slow, so each starts as a guess: half
  // of what the part's present shapes get wrong.
  type Offer = { fitting: Fitting; gain: number; shapes?: Shape[] }
  const guess = (fitting: Fitting): Offer => ({
    fitting,
    gain: (fitting.claim * shortfallOf(fitting.shapes, fitting.sample().valued)) / 2,
  })
  const offers = spare > 0 ? fittings.map(guess) : []
  while (offers.length > 0) {
    const { fitting, gain, shapes } = offers.sort((a, b) => a.gain - b.gain).pop() as Offer
    if (gain < leastGain || fitting.parts.length > spare || fitting.shapes.length === MAX_SHAPES_A_PART) continue
    if (shapes) {
      fitting.use(shapes)
      spare -= fitting.parts.length
      offers.push(guess(fitting))
      continue
    }
    const sample = fitting.sample()
    const more = withOneMore(fitting.shapes, sample)
    offers.push({
      fitting,
      shapes: more,
      gain: fitting.claim * (shortfallOf(fitting.shapes, sample.valued) - shortfallOf(more, sample.valued)),
    })
  }
}

function hitboxOf(bone: string, zone: string, shape: Shape, decimals: number): RigHitbox {
  const round = (value: number, places = decimals): number => Number(value.toFixed(places)) + 0
  const size = (value: number): number => round(value) || Number(value.toPrecision(1))
  const point = (values: Vec3): Vec3 => values.map((value) => round(value)) as Vec3
  const center = point(shape.center)
  if (shape.radius === 0) {
    const rotation = leastTurn(shape.rotation).map((value) => round(value, 3)) as Quat
    const turned = rotation[3] === 1 ? {} : { rotation }
    return { bone, zone, shape: 'box', center, halfExtents: shape.half.map(size) as Vec3, ...turned }
  }
  const radius = size(shape.radius)
  if (shape.half[1] < 0.05 * radius) return { bone, zone, shape: 'sphere', center, radius }
  const [from, to] = coreCorners(shape).map(point)
  return { bone, zone, shape: 'capsule', from, to, radius }
}

/** A box looks the same after a half turn about any of its axes. This is the equal rotation that is nearest to none. */
function leastTurn(rotation: Quat): Quat {
  const sizes = rotation.map(Math.abs)
  const largest = sizes.indexOf(Math.max(...sizes))
  const halfTurn = rotation.map((part, at) => (at === largest ? Math.sign(part) * (at === 3 ? 1 : -1) : 0)) as Quat
  return quat.multiply(halfTurn, rotation, halfTurn) as Quat
}
