// Rewrites and holds back a client's packets. It walks whatever the decoder gives, so a new field is lied about too.
import { createForge } from '../../../demo/match/forge.ts'
import { packTime } from '../../../src/net/wire/serial.ts'
import { createDice, isOnBeat, PLAY_MS } from './plan.ts'

/** The size of a large lie about each field that measures something. Any other field counts something. */
const MEASURES = [
  [/behind$/, packTime(-400)],
  [/Ms$/, 400],
  [/isDrawing$/, 1],
  [/origin\.\d$/, 3],
  [/direction\.\d$/, 0.1],
]
const LARGE_COUNT = 40
/** The cheat is honest for this long, so that it gets in. */
const HONEST_MS = 150

const hash = (text, seed) => [...text].reduce((sum, letter) => Math.imul(sum, 31) + letter.charCodeAt(0), seed)

/** Decides what is said of one field for a whole run. Undefined stands for the truth. */
function drawLie(plan, path) {
  const measure = MEASURES.find(([pattern]) => pattern.test(path))
  if (plan.lies === 'none' || (plan.lies === 'measures' && !measure)) return undefined
  // In half of the runs, fields of one name tell one story, as `frame.behind` and `shots.behind` would.
  const story = plan.seed % 2 === 0 ? path : path.replace(/^.*\.(?=\D)/, '')
  const { between, oneOf } = createDice(hash(story, plan.seed))
  const isTime = /behind$|Ms$|isDrawing$/.test(path)
  if (between(0, 1) > (isTime ? 0.6 : 0.12)) return undefined
  const kind = oneOf('steady', 'drift', 'left out')
  const when = oneOf('always', 'always', 'on the beat', 'between beats', 'at first', 'later')
  const size = (measure?.[1] ?? LARGE_COUNT) * oneOf(-1, -1, 1) * oneOf(between(0, 0.2), between(0.5, 1))
  // A drift of a time is at most as fast as time itself, which makes that time stand still.
  const driftMs = oneOf(400, 400, 4000)
  return { kind, when, size, driftMs, isWhole: !measure || /behind$/.test(path) }
}

/** For how long a lie has been told by now. Negative while it is not being told. */
function toldForMs(plan, { when }, nowMs) {
  const inBeatMs = nowMs % plan.beat.everyMs
  if (when === 'on the beat') return isOnBeat(plan, nowMs) ? inBeatMs : -1
  if (when === 'between beats') return inBeatMs - plan.beat.forMs
  if (when === 'at first') return nowMs < PLAY_MS / 2 ? nowMs : -1
  return when === 'later' ? nowMs - PLAY_MS / 4 : nowMs
}

function tell(lie, truth, forMs) {
  if (lie.kind === 'left out') return undefined
  if (typeof truth === 'boolean') return !truth
  const error = lie.size * (lie.kind === 'drift' ? forMs / lie.driftMs : 1)
  return truth + (lie.isWhole ? Math.round(error) : error)
}

/** How long a packet that leaves now is held back. Infinity discards it. */
function holdMsOf(plan, nowMs) {
  const { holds, beat, delayMs } = plan
  if (holds === 'delay') return delayMs
  if (holds === 'growing delay') return (nowMs * delayMs) / 600
  if (!isOnBeat(plan, nowMs)) return 0
  if (holds === 'burst') return beat.forMs - (nowMs % beat.everyMs)
  return holds === 'drop' ? Infinity : 0
}

/** The filters of a cheat, and the lies that it has come to tell, by field. `nowMs` counts from when it joined. */
export function createTamper(plan, protocol, clock, nowMs) {
  const forge = createForge(protocol)
  const lies = new Map()

  /** Makes the function that tampers with one field, and with all that is inside it. */
  function liarFor(path, sample) {
    if (typeof sample !== 'object') {
      const lie = drawLie(plan, path)
      if (lie) lies.set(path, lie)
      return (holder, key) => {
        const forMs = lie ? toldForMs(plan, lie, nowMs()) : -1
        if (forMs >= 0) holder[key] = tell(lie, holder[key], forMs)
      }
    }
    const liars = {}
    // A list such as `inputs` is reused, and `inputCount` says how much of it is in use.
    const countKey = path.replace(/^.*\./, '').replace(/s$/, 'Count')
    return (holder, key) => {
      const value = holder[key]
      const keys = Array.isArray(value) ? value.slice(0, holder[countKey]).keys() : Object.keys(value)
      for (const inner of keys) {
        const field = value[inner]
        if (inner === 'layout' || field === undefined || ArrayBuffer.isView(field)) continue
        const isListed = Array.isArray(value) && typeof field === 'object'
        liars[inner] ??= liarFor(isListed ? path : `${path}.${inner}`, field)
        liars[inner](value, inner)
      }
    }
  }
  const liar = liarFor('packet', {})

  function tamperWith(bytes) {
    if (plan.lies === 'none') return bytes.slice()
    try {
      return forge(bytes, (packet) => liar({ packet }, 'packet'))
    } catch {
      // The format has no way to say this, such as more inputs than a packet holds.
      return bytes.slice()
    }
  }

  const filters = {
    send(bytes, pass) {
      if (!(nowMs() > HONEST_MS)) return pass(bytes)
      const forged = tamperWith(bytes)
      const holdMs = holdMsOf(plan, nowMs())
      if (holdMs === 0) pass(forged)
      else if (holdMs < Infinity) clock.at(clock.now() + holdMs, () => pass(forged))
    },
    receive(bytes, pass) {
      if (plan.holds !== 'deaf' || !(nowMs() > HONEST_MS) || !isOnBeat(plan, nowMs())) pass(bytes)
    },
  }
  return { filters, lies }
}
