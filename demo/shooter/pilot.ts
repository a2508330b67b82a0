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
}

const oneOf =
  (...values: number[]) =>
  (random: Random): number =>
    values[Math.floor(random(0, values.length))]

const HABITS: Record<keyof Controls, Habit> = {
  strafe: { pick: oneOf(-1, 1), holdMs: [100, 600], speed: Infinity },
  // A quarter turn takes 60 ms.
  turn: { pick: (random) => random(-2, 2), holdMs: [150, 900], speed: 26 },
  pitch: { pick: (random) => random(-0.6, 0.6), holdMs: [150, 900], speed: 12 },
  lean: { pick: oneOf(-0.5, 0, 0.5), holdMs: [200, 1000], speed: 5 },
  crouch: { pick: oneOf(0, 0, 1), holdMs: [200, 800], speed: 8 },
  jump: { pick: oneOf(0, 0, 0, 0, 0, 0, 0, 1), holdMs: [100, 500], speed: Infinity },
  gait: { pick: oneOf(CLIP.idle, CLIP.walk, CLIP.run, CLIP.run), holdMs: [200, 1000], speed: Infinity },
}
const NAMES = Object.keys(HABITS) as (keyof Controls)[]
/** A player who has strayed this many radians from its place turns back, so that the ring stays evenly filled. */
const MAX_STRAY = 0.3

/** Makes a pilot who never keeps still: it strafes, flicks, crouches, leans, jumps and changes its gait. */
export function createPilot(random: Random): Pilot {
  const hands = NAMES.map((name) => ({ name, value: 0, wanted: 0, leftMs: 0 }))
  let home: number | undefined
  return (state, eid, tickMs) => {
    const controls = {} as Record<keyof Controls, number>
    home ??= bearingOf(state, eid)
    const stray = Math.sin(bearingOf(state, eid) - home)
    for (const hand of hands) {
      const { pick, holdMs, speed } = HABITS[hand.name]
      hand.leftMs -= tickMs
      if (hand.leftMs <= 0) {
        hand.wanted = hand.name === 'strafe' && Math.abs(stray) > MAX_STRAY ? -Math.sign(stray) : pick(random)
        hand.leftMs = random(...holdMs)
      }
      const reach = (speed * tickMs) / 1000
      hand.value += Math.min(Math.max(hand.wanted - hand.value, -reach), reach)
      controls[hand.name] = hand.value
    }
    return controls
  }
}
