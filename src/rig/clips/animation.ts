// The component does not hold weights and phases, which cannot be blended across a change of clip. It holds a clock,
// and for each layer a record of its last few plays, stamped by that clock. A client blends only the clock, and takes
// the records from the snapshot ahead, so between any two snapshots it passes through the server's own poses.
import * as v from 'valibot'
import { byName, check, fields, listNames, name, rewindError, whole } from '../../check.ts'
import { checkOnce, LAYER_OFFSET, LAYER_STRIDE, type LayerOptions, layerOptions, type Playing } from './layers.ts'

/** How `playClip` starts a clip. */
export interface PlayOptions {
  /** The name of a layer. Default: the first. */
  layer?: string
  /** How long the clip takes to replace what the layer shows, up to 60,000. Default 200. */
  fadeMs?: number
  /** How fast the layer's clips run from now on, from -100 to 100. Default 1. */
  speed?: number
  /** Whether a clip that is already playing starts again. Default false. */
  restart?: boolean
}

/** One call of `playClip`. */
interface Play {
  /** `UNUSED`, `NOTHING`, or `FIRST_CLIP` plus the clip's number. */
  clip: Uint16Array
  fadeMs: Uint16Array
  /** The clock, and the layer's playhead, when it began. */
  clock: Float64Array
  playhead: Float64Array
}

interface AnimationLayer extends LayerOptions {
  name: string
  /** How far speeds other than 1 have put the layer's playhead ahead of the clock. */
  lead: Float64Array
  /** A ring, and the place of its newest play. */
  plays: Play[]
  newest: Uint8Array
  /** The server's alone: the speed less 1, and a play that waits for a place in the ring. */
  extraSpeed: Float64Array
  waiting: Pick<Play, 'clip' | 'fadeMs'>
}

/** A component that holds what each entity plays. Change it only through `playClip` and its companions. */
export interface AnimationComponent {
  readonly clips: string[]
  readonly once: string[]
  /** Times are in laps of this clock, which goes round from 0 to 1 so that no entity outlives it. */
  readonly clock: Float64Array
  readonly layers: AnimationLayer[]
}

/** A group of fields, as `defineProtocol` takes it. */
type AnimationFields = { fields: string[]; blend: 'phase' | 'next'; precision?: number }

const UNUSED = 0
const NOTHING = 1
const FIRST_CLIP = 2

/** How many plays a layer remembers, and so how many clips it can blend. */
export const PLAYS = 4
/** A play is remembered this long after it has faded out, for clients that are still drawing it. */
const REMEMBER_MS = 100
const MAX_FADE_MS = 60_000
const MAX_SPEED = 100
/** A lap is 4.7 hours, and travels in steps of a quarter of a millisecond. */
const LAP_MS = 2 ** 24
const LAP_PRECISION = 2 ** -26

const optionsSchema = fields({
  /** The names of the clips. */
  clips: v.pipe(v.array(name, 'a list of clip names'), v.maxLength(10_000, 'a list of at most 10,000 clip names')),
  /** The clips that hold their last frame. The others loop. */
  once: v.optional(v.array(name, 'a list of clip names'), []),
  /** By name, from the bottom up. Each plays one clip at a time. Default: `{ body: {} }`. */
  layers: v.optional(
    byName<LayerOptions, LayerOptions>(fields(layerOptions), 'an object of layers, such as { body: {} }'),
    { body: {} },
  ),
})

/** What a kind of character can play. Both sides import the same one. */
export interface AnimationOptions extends v.InferInput<typeof optionsSchema> {}

const anything = v.optional(v.unknown())
const playSchema = fields({ layer: anything, fadeMs: anything, speed: anything, restart: anything })

function checkOptions(options: AnimationOptions): Required<AnimationOptions> {
  const checked = check('the animation', optionsSchema, options)
  checkOnce(checked.once, checked.clips)
  if (Object.keys(checked.layers).length === 0)
    throw rewindError('the animation has no layers. Give at least one, or leave "layers" out.')
  return checked
}

/** Makes the component, for entity ids below `size`. Each side makes its own. */
export function createAnimation(options: AnimationOptions, size: number): AnimationComponent {
  const { clips, once, layers } = checkOptions(options)
  check('the size of the animation', whole(1, 2 ** 24), size)
  const times = (): Float64Array => new Float64Array(size)
  const request = (): AnimationLayer['waiting'] => ({ clip: new Uint16Array(size), fadeMs: new Uint16Array(size) })
  return {
    clips,
    once,
    clock: times(),
    layers: Object.entries(layers).map(([name, { mask, additive }]) => ({
      name,
      mask,
      additive,
      lead: times(),
      plays: Array.from({ length: PLAYS }, () => ({ ...request(), clock: times(), playhead: times() })),
      newest: new Uint8Array(size),
      extraSpeed: times(),
      waiting: request(),
    })),
  }
}

/** The component's part of a protocol: `components: { Animation: animationFields(options) }`. */
export function animationFields(options: AnimationOptions): AnimationFields[] {
  const layers = Object.keys(checkOptions(options).layers).map((_, index) => `layers.${index}`)
  const ofPlays = (...keys: (keyof Play)[]): string[] =>
    layers.flatMap((layer) =>
      keys.flatMap((key) => Array.from({ length: PLAYS }, (_, at) => `${layer}.plays.${at}.${key}`)),
    )
  return [
    { fields: ['clock', ...layers.map((layer) => `${layer}.lead`)], blend: 'phase', precision: LAP_PRECISION },
    { fields: [...layers.map((layer) => `${layer}.newest`), ...ofPlays('clip', 'fadeMs')], blend: 'next' },
    { fields: ofPlays('clock', 'playhead'), blend: 'next', precision: LAP_PRECISION },
  ]
}

const wrapped = (laps: number): number => laps - Math.floor(laps)

/** The laps from one time to another, the short way round. */
const lapsBetween = (from: number, to: number): number => to - from - Math.floor(to - from + 0.5)

function checkEntity({ clock }: AnimationComponent, eid: number): void {
  if (clock[eid] === undefined)
    throw rewindError(
      `the animation holds the entities below ${clock.length}, not ${eid}. Give createAnimation a larger size.`,
    )
}

/** Checked by hand, as a game may call `playClip` for every entity on every tick. */
function checkRange(what: string, value: number, min: number, max: number): void {
  if (!(typeof value === 'number' && value >= min && value <= max))
    throw rewindError(`${what} is ${value}. It must be a number from ${min} to ${max}.`)
}

function findLayer({ layers }: AnimationComponent, name: string | undefined): AnimationLayer {
  for (const layer of layers) if (name === undefined || layer.name === name) return layer
  const names = listNames(layers.map((layer) => layer.name))
  throw rewindError(`the animation has no layer named ${JSON.stringify(name)}; its layers are ${names}.`)
}

/**
 * On the server, fades a layer to a clip, or with `null` to the layers below it. A clip that is already playing only
 * takes the new speed, so this may be called on every tick.
 */
export function playClip(
  animation: AnimationComponent,
  eid: number,
  clip: string | null,
  options: PlayOptions = {},
): void {
  const { layer: layerName, fadeMs = 200, speed = 1, restart = false } = options
  for (const key in options) if (!(key in playSchema.entries)) check('the options of playClip', playSchema, options)
  checkEntity(animation, eid)
  checkRange('"fadeMs"', fadeMs, 0, MAX_FADE_MS)
  checkRange('"speed"', speed, -MAX_SPEED, MAX_SPEED)
  const layer = findLayer(animation, layerName)
  if (clip !== null && !animation.clips.includes(clip))
    throw rewindError(
      `the animation has no clip named ${JSON.stringify(clip)}; its clips are ${listNames(animation.clips, String(clip))}.`,
    )
  const wanted = clip === null ? NOTHING : FIRST_CLIP + animation.clips.indexOf(clip)
  const { waiting, plays, newest } = layer
  layer.extraSpeed[eid] = speed - 1
  if (!restart && wanted === waiting.clip[eid]) return
  const isPlaying = wanted === Math.max(NOTHING, plays[newest[eid]].clip[eid])
  waiting.clip[eid] = isPlaying && !restart ? UNUSED : wanted
  waiting.fadeMs[eid] = Math.round(fadeMs)
  startWaiting(animation, layer, eid)
}

/** Starts the play that waits, unless that would take the place of one that still shows, and so make the pose jump. */
function startWaiting({ clock }: AnimationComponent, layer: AnimationLayer, eid: number): void {
  const { waiting, plays, newest, lead } = layer
  if (waiting.clip[eid] === UNUSED) return
  const place = (newest[eid] + 1) % PLAYS
  const oldest = plays[place]
  let isFree = oldest.clip[eid] === UNUSED || waiting.fadeMs[eid] === 0
  for (let later = 1; later < PLAYS && !isFree; later++) {
    const play = plays[(place + later) % PLAYS]
    isFree = lapsBetween(play.clock[eid], clock[eid]) * LAP_MS >= play.fadeMs[eid] + REMEMBER_MS
  }
  if (!isFree) return
  oldest.clip[eid] = waiting.clip[eid]
  oldest.fadeMs[eid] = waiting.fadeMs[eid]
  oldest.clock[eid] = clock[eid]
  oldest.playhead[eid] = wrapped(clock[eid] + lead[eid])
  newest[eid] = place
  waiting.clip[eid] = UNUSED
}

/** On the server, moves an entity's clips and fades on. Call it once a tick, before `SnapshotCommit`. */
export function advanceAnimation(animation: AnimationComponent, eid: number, elapsedMs: number): void {
  checkEntity(animation, eid)
  checkRange('the time that an animation advances by', elapsedMs, 0, 10_000)
  const { clock, layers } = animation
  clock[eid] = wrapped(clock[eid] + elapsedMs / LAP_MS)
  for (let index = 0; index < layers.length; index++) {
    const { lead, extraSpeed } = layers[index]
    lead[eid] = wrapped(lead[eid] + (extraSpeed[eid] * elapsedMs) / LAP_MS)
    keepRecent(animation, layers[index], eid)
    startWaiting(animation, layers[index], eid)
  }
}

/**
 * Moves old stamps nearer to the clock. It goes round, so a stamp that was half a lap old would seem to lie in the
 * future. A fade, or a clip that plays once, is long over by then, so moving its stamp changes no pose.
 */
function keepRecent({ clock, clips, once }: AnimationComponent, { plays, lead }: AnimationLayer, eid: number): void {
  for (let place = 0; place < PLAYS; place++) {
    const play = plays[place]
    if (play.clip[eid] === UNUSED) continue
    const age = lapsBetween(play.clock[eid], clock[eid])
    const played = lapsBetween(play.playhead[eid], clock[eid] + lead[eid])
    if (age > 1 / 4) play.clock[eid] = wrapped(play.clock[eid] + age / 2)
    if (Math.abs(played) > 1 / 4 && once.includes(clips[play.clip[eid] - FIRST_CLIP]))
      play.playhead[eid] = wrapped(play.playhead[eid] + played / 2)
  }
}

/** On the server, stops all of an entity's clips at once. Call it for a new entity, whose id may have been used. */
export function resetAnimation(animation: AnimationComponent, eid: number): void {
  checkEntity(animation, eid)
  for (const { plays, waiting, extraSpeed } of animation.layers) {
    for (const play of [...plays, waiting]) play.clip[eid] = UNUSED
    extraSpeed[eid] = 0
  }
}

/** Writes each layer's plays, oldest first, after the controls' own layers. */
export function readAnimation({ clock, layers }: AnimationComponent, eid: number, playing: Playing): void {
  const { values, durationsSeconds, playsOnce, ownLayers, ownClips } = playing
  for (let index = 0; index < layers.length; index++) {
    const { plays, newest, lead } = layers[index]
    const first = ownLayers + index * PLAYS
    let uncovered = 1
    for (let order = PLAYS - 1; order >= 0; order--) {
      const at = (first + order) * LAYER_STRIDE
      const place = (newest[eid] + 1 + order) & (PLAYS - 1)
      const play = plays[place]
      values[at + LAYER_OFFSET.weight] = 0
      if (uncovered === 0 || !(play.clip[eid] > UNUSED)) continue
      const ageMs = lapsBetween(play.clock[eid], clock[eid]) * LAP_MS
      // A character's first clip has only the rest pose to fade from, which nobody should see.
      const isFirst = first === 0 && (order === 0 || plays[(place - 1) & (PLAYS - 1)].clip[eid] === UNUSED)
      const faded = isFirst || ageMs >= play.fadeMs[eid] ? 1 : ageMs > 0 ? ageMs / play.fadeMs[eid] : 0
      const weight = uncovered * faded
      uncovered -= weight
      const clip = ownClips + play.clip[eid] - FIRST_CLIP
      if (play.clip[eid] === NOTHING || clip >= durationsSeconds.length) continue
      const laps = lapsBetween(play.playhead[eid], clock[eid] + lead[eid])
      // A whole number of loops to the lap hides the lap's end. It changes a 3 s clip's speed by under 0.01%.
      const phase = laps * Math.round(LAP_MS / Math.max(1, 1000 * durationsSeconds[clip]))
      values[at + LAYER_OFFSET.clip] = clip
      values[at + LAYER_OFFSET.phase] = playsOnce[clip] ? Math.min(Math.max(phase, 0), 1) : wrapped(phase)
      values[at + LAYER_OFFSET.weight] = weight
    }
  }
}
