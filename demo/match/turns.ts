// The match must know the moment at which the server turns to each shot. Shot reports have a hook for that, which is
// not published, and a whole report for each shot would cost more than the rest of the match.
import type { Aim, Rewind, View } from 'bitecs-rewind'
import { watchShots } from '../../src/api/reports.ts'

/** A shot that the server is about to judge. */
export interface Turn {
  shooter: number
  id: number | undefined
  /** As the client sent it. */
  aim: Aim
  view: View
}

/** Calls `onTurn` once for each shot, after the movement of the tick that judges it. */
export function watchTurns(rewind: Rewind, onTurn: (turn: Turn) => void): void {
  const aims = new Map<object, Aim | undefined>()
  const ignore = (): void => {}
  watchShots(rewind, () => ({
    onArrival: (shot, aim) => aims.set(shot, aim),
    onTurn(shot) {
      const aim = aims.get(shot)
      aims.delete(shot)
      if (aim) onTurn({ shooter: shot.shooter, id: shot.id, aim, view: shot.view })
    },
    onVerdict: ignore,
    onWall: ignore,
    onCandidate: undefined,
  }))
}
