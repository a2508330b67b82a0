import { groupBy } from './group-by.ts'
import { LAYER_STRIDE, type Pass } from './layers.ts'
import { type Batch, multiply, type TrackSet } from './mix.ts'
import { bonesUnder, type Clip, findClip, type SkeletonBone, type Track } from './skeleton.ts'

/** Numbers in a bone's local transform: translation, rotation, scale. */
export const LOCAL_STRIDE = 10
/** Where each property starts in a local transform. */
export const LOCAL_OFFSET = { translation: 0, rotation: 3, scale: 7 }

/** A track that varies by less than this share of its value is still. Exporters write many that are only noise. */
const NOISE = 1e-5

/** Properties that have tracks in just the same clips, and so take the same weights in any blend. */
export interface PropertyGroup extends Batch {
  /** For each clip, its track sets for these properties: none if it leaves them alone. */
  trackSets: TrackSet[][]
}

/** What the layers of one pass can move. `start` and `end` are places in the values of a `Playing`. */
export interface PreparedPass {
  start: number
  end: number
  /** If so, its tracks hold differences. */
  isAdditive: boolean
  groups: PropertyGroup[]
}

/** Clips cut down to the properties that they move from rest, on some chosen bones. */
export interface Channels {
  /** The local transforms at rest. */
  rest: Float64Array
  durationsSeconds: Float64Array
  passes: PreparedPass[]
  /** Whether every scale is always positive and the same along all three axes. */
  evenlyScaled: boolean
}

/** A track, and where its property starts in the local transforms. */
type Placed = Track & { target: number }

const sizeOf = ({ path }: Track): number => (path === 'rotation' ? 4 : 3)

const isTangent = (track: Track, at: number): boolean =>
  track.interpolation === 'CUBICSPLINE' && Math.floor(at / sizeOf(track)) % 3 !== 1

/** Whether a track never strays from one value. */
function staysAt(track: Track, value: number[]): boolean {
  const tolerance = NOISE * Math.hypot(...value)
  return track.values.every(
    (part, at) => Math.abs(part - (isTangent(track, at) ? 0 : value[at % value.length])) <= tolerance,
  )
}

function firstValue(track: Track): number[] {
  const start = track.interpolation === 'CUBICSPLINE' ? sizeOf(track) : 0
  return track.values.slice(start, start + sizeOf(track))
}

/** A track that holds still needs only one key. */
function shortened(track: Placed): Placed {
  const first = firstValue(track)
  return staysAt(track, first) ? { ...track, interpolation: 'STEP', times: [0], values: first } : track
}

/** How a track differs from the first key of the same property in `reference`, or else from its own. */
function differenceOf(track: Placed, reference: Clip | undefined): Placed {
  const base = firstValue(
    reference?.tracks.find(({ bone, path }) => bone === track.bone && path === track.path) ?? track,
  )
  if (track.path !== 'rotation')
    return { ...track, values: track.values.map((part, at) => (isTangent(track, at) ? part : part - base[at % 3])) }
  const inverse = Float64Array.from(base, (part, at) => (at < 3 ? -part : part) / Math.hypot(...base))
  const values = Float64Array.from(track.values)
  for (let at = 0; at < values.length; at += 4) multiply(values, at, inverse, 0, values, at)
  return { ...track, values: [...values] }
}

const isEven = (scales: number[]): boolean =>
  scales.every((part, at) => part >= 0 && Math.abs(part - scales[at - (at % 3)]) <= NOISE * part)

function trackSetOf(tracks: Placed[]): TrackSet {
  const [{ times, interpolation, values }] = tracks
  const size = sizeOf(tracks[0])
  const frames = Array.from({ length: values.length / size }, (_, frame) =>
    tracks.flatMap((track) => track.values.slice(frame * size, (frame + 1) * size)),
  )
  return {
    size,
    targets: Int32Array.from(tracks, ({ target }) => target),
    sources: Int32Array.from(tracks, (_, index) => index * size),
    times: Float64Array.from(times),
    interpolation,
    values: Float64Array.from(frames.flat()),
  }
}

/** The group of these properties. `tracksOf` holds each clip's tracks, by target. */
function groupOf(properties: Placed[], tracksOf: Map<number, Placed>[]): PropertyGroup {
  const targets = Int32Array.from(properties, ({ target }) => target)
  const trackSets = tracksOf.map((tracks) => {
    const own = properties.flatMap(({ target }) => tracks.get(target) ?? [])
    return [...groupBy(own, ({ interpolation, times }) => `${interpolation} ${times}`).values()].map(trackSetOf)
  })
  return { size: sizeOf(properties[0]), targets, sources: targets, trackSets }
}

const byTarget = (tracks: Placed[]): Map<number, Placed> => new Map(tracks.map((track) => [track.target, track]))

/** Sorts the properties of each clip's tracks into groups. */
function groupsOf(tracksOfClips: Placed[][]): PropertyGroup[] {
  const tracksOf = tracksOfClips.map(byTarget)
  const kindOf = (track: Placed): string => `${sizeOf(track)} ${tracksOf.map((tracks) => tracks.has(track.target))}`
  return [...groupBy(byTarget(tracksOfClips.flat()).values(), kindOf).values()].map((alike) => groupOf(alike, tracksOf))
}

/**
 * Prepares `clips` for the bones at the indices `posed`, whose local transforms are laid out in that order. An additive
 * pass finds the clip that it names among `references`. With no passes given, there is one plain layer.
 */
export function prepareChannels(
  bones: SkeletonBone[],
  posed: number[],
  clips: Clip[],
  passes: Pass[] = [{ start: 0, end: 1 }],
  references: Clip[] = clips,
): Channels {
  const starts = new Map(posed.map((bone, place) => [bone, place * LOCAL_STRIDE]))
  const place = ({ tracks }: Clip): Placed[] =>
    tracks.flatMap((track) => {
      const start = starts.get(track.bone)
      return start === undefined ? [] : shortened({ ...track, target: start + LOCAL_OFFSET[track.path] })
    })
  const referenceOf = ({ additive }: Pass): Clip | undefined =>
    typeof additive === 'string' ? findClip(references, additive) : undefined
  const placed = clips.map(place)
  const moving = [...placed.flat(), ...passes.flatMap((pass) => referenceOf(pass) ?? []).flatMap(place)].filter(
    (track) => !staysAt(track, bones[track.bone][track.path]),
  )
  const movingTargets = byTarget(moving)

  function prepare(pass: Pass): PreparedPass {
    const masked = bonesUnder(bones, pass.mask)
    const reference = referenceOf(pass)
    const tracks = placed.map((own) =>
      own
        .filter(({ bone, target }) => masked.has(bone) && movingTargets.has(target))
        .map((track) => (pass.additive ? differenceOf(track, reference) : track)),
    )
    const isAdditive = Boolean(pass.additive)
    return { start: pass.start * LAYER_STRIDE, end: pass.end * LAYER_STRIDE, isAdditive, groups: groupsOf(tracks) }
  }

  // An additive layer can make a scale negative, which mirrors the bone.
  const canMirror = passes.some(({ additive }) => additive)
  return {
    rest: Float64Array.from(
      posed.flatMap((at) => [...bones[at].translation, ...bones[at].rotation, ...bones[at].scale]),
    ),
    durationsSeconds: Float64Array.from(clips, (clip) => clip.durationSeconds),
    passes: passes.map(prepare),
    evenlyScaled:
      posed.every((at) => isEven(bones[at].scale)) &&
      moving.every(({ path, values }) => path !== 'scale' || (isEven(values) && !canMirror)),
  }
}
