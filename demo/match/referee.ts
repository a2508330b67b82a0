import type { Rewind, ShotResult, View } from 'bitecs-rewind'
import { type Turn, watchTurns } from './turns.ts'

/** The rules that choose a shot's time, from worst to best. */
export const RULES = ['off', 'half-rtt', 'ping', 'echo'] as const

export type Rule = (typeof RULES)[number]

/** What the server made of one shot. */
export interface Judgement {
  arrivalMs: number
  viewDelayMs: number
  /** The tick that judged it. */
  tickMs: number
  /** The real result, by the echo rule. */
  result: ShotResult
  /** Whose head the same ray meets under each of the other rules. */
  headshotOn: Partial<Record<Rule, number>>
}

/** Keeps the server's side of every shot. */
export interface Referee {
  /** Call it after each tick. */
  review(): void
  judgementOf(shooter: number, id: number): Judgement | undefined
}

/** Shooters draw this many frames a second: unlike the server's usual rate, so that frames drift across its ticks. */
export const FRAME_RATE = 60

const keyOf = (shooter: number, id: number | undefined): string => `${shooter} ${id}`

/** Watches the shots that the driver hands to `rewind`, and casts each again at the times that the other rules give. */
export function createReferee(rewind: Rewind, onFire?: (rewind: Rewind, view: View) => void): Referee {
  const waiting = new Map<string, Turn>()
  const judgements = new Map<string, Judgement>()
  watchTurns(rewind, (turn) => {
    waiting.set(keyOf(turn.shooter, turn.id), turn)
    onFire?.(rewind, turn.view)
  })

  function judge(result: ShotResult, { aim: { origin, direction }, view }: Turn): Judgement {
    const { arrival, rttMs, viewDelayMs, expected } = view
    const headshotAt = (time: number): number | undefined => {
      const hit =
        result.status === 'rejected' ? null : rewind.raycast(time, origin, direction, { ignore: result.shooter })
      return hit?.zone === 'head' ? hit.entity : undefined
    }
    // A shot is aimed at the frame before the one that sends it, which a game on the ping rule puts in `fudgeMs`.
    const pingTime = expected - 1000 / FRAME_RATE
    const headshotOn = {
      off: headshotAt(rewind.time),
      'half-rtt': headshotAt(pingTime + rttMs / 2),
      ping: headshotAt(pingTime),
    }
    return { arrivalMs: arrival, viewDelayMs, tickMs: rewind.time, result, headshotOn }
  }

  return {
    review() {
      for (const result of rewind.results) {
        const key = keyOf(result.shooter, result.id)
        const shot = waiting.get(key)
        if (!shot) throw new Error(`shot ${result.id} of entity ${result.shooter} was judged twice.`)
        waiting.delete(key)
        judgements.set(key, judge(result, shot))
      }
    },
    judgementOf: (shooter, id) => judgements.get(keyOf(shooter, id)),
  }
}
