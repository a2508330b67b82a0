import { CLIP } from '../character/mannequin.ts'
import type { Random } from './random.ts'
import { bearingOf, type Controls, type State } from './rules.ts'

/** Gives the next tick's controls for a player. */
export type Pilot = (state: State, eid: number, tickMs: number) => Controls

/** How one control is worked: what it is set to next, how long that lasts, and how far it can move in a second. */
interface Habit {
  pick(random: Random): number
  holdMs: [number, number]
  speed: number
  /** How far an unsteady hand usually is from where it means to be. */
  wobble?: number
}

const oneOf =
  (...values: number[]) =>
  (random: Random): number =>
    values[Math.floor(random(0, values.length))]

/** A third of a degree. A hand corrects its aim in about `WOBBLE_MS`, and so is never still nor moving in a straight line. */
const AIM_WOBBLE = 0.006
const WOBBLE_MS = 100

const HABITS: Record<keyof Controls, Habit> = {
  strafe: { pick: oneOf(-1, 1), holdMs: [100, 600], speed: Infinity },
  // A quarter turn takes 60 ms.
  turn: { pick: (random) => random(-2, 2), holdMs: [150, 900], speed: 26, wobble: AIM_WOBBLE },
  pitch: { pick: (random) => random(-0.6, 0.6), holdMs: [150, 900], speed: 12, wobble: AIM_WOBBLE },
  lean: { pick: oneOf(-0.5, 0, 0.5), holdMs: [200, 1000], speed: 5 },
  crouch: { pick: oneOf(0, 0, 1), holdMs: [200, 800], speed: 8 },
  jump: { pick: oneOf(0, 0, 0, 0, 0, 0, 0, 1), holdMs: [100, 500], speed: Infinity },
  gait: { pick: oneOf(CLIP.idle, CLIP.walk, CLIP.run, CLIP.run), holdMs: [200, 1000], speed: Infinity },
}
const NAMES = Object.keys(HABITS) as (keyof Controls)[]
/** A player who has strayed this many radians from its place turns back, so that the ring stays evenly filled. */
const MAX_STRAY = 0.3

/** One step of a random walk that is pulled back to 0, and whose standard deviation settles at `spread`. */
function drift(offset: number, spread: number, tickMs: number, random: Random): number {
  const kept = Math.exp(-tickMs / WOBBLE_MS)
  return kept * offset + spread * Math.sqrt(3 * (1 - kept * kept)) * random(-1, 1)
}

/** Makes a pilot who never keeps still: it strafes, flicks, crouches, leans, jumps and changes its gait. */
export function createPilot(random: Random): Pilot {
  const hands = NAMES.map((name) => ({ name, value: 0, offset: 0, wanted: 0, leftMs: 0 }))
  let home: number | undefined
  return (state, eid, tickMs) => {
    const controls = {} as Record<keyof Controls, number>
    home ??= bearingOf(state, eid)
    const stray = Math.sin(bearingOf(state, eid) - home)
    for (const hand of hands) {
      const { pick, holdMs, speed, wobble } = HABITS[hand.name]
      hand.leftMs -= tickMs
      if (hand.leftMs <= 0) {
        hand.wanted = hand.name === 'strafe' && Math.abs(stray) > MAX_STRAY ? -Math.sign(stray) : pick(random)
        hand.leftMs = random(...holdMs)
      }
      const reach = (speed * tickMs) / 1000
      hand.value += Math.min(Math.max(hand.wanted - hand.value, -reach), reach)
      if (wobble) hand.offset = drift(hand.offset, wobble, tickMs, random)
      controls[hand.name] = hand.value + hand.offset
    }
    return controls
  }
}
