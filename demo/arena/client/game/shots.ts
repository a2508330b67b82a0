// The player's recent shots: what the screen showed, set against what the server decided.
import type { Verdict } from 'bitecs-rewind/net'
import type { PredictedShot } from 'bitecs-rewind/shooter'
import type { ServerMessage } from '../../shared/protocol.ts'
import { RIFLE, WEAPONS } from '../../shared/weapons.ts'
import type { Picture } from './figures.ts'

/** One pull of the trigger. Its own `hits` are those on the screen. */
export interface Shot extends PredictedShot {
  firedAt: number
  /** How long the page took over the frame before it. */
  frameMs: number
  /** A copy of the frame that it was fired on. */
  picture: Picture
  /** Whether it goes into the tally. */
  counts: boolean
  verdict?: Verdict
  /** What the server's report adds: how far back it was judged, and any rule that took a hit away. */
  judged?: Extract<ServerMessage, { type: 'judged' }>
}

/** Whether the server hit a fighter that the shot hit on the screen. */
export const isConfirmed = ({ hits, verdict }: Shot): boolean =>
  hits.some((seen) => verdict?.isMispredicted === false || verdict?.hits.some(({ entity }) => entity === seen.entity))

/** The shot's hits on the screen, less those on a fighter who showed as shielded. */
export const woundsOf = ({ hits, picture }: Shot): Shot['hits'] =>
  hits.filter(({ entity }) => !picture.components.Fighter.shielded[entity])

/** Whether a death came first: the player's own, or the target's while the hit waited for the weapon's rate. */
export const isTooLate = ({ verdict, judged }: Shot): boolean =>
  verdict?.reason === 'dead' || (verdict?.status === 'miss' && judged?.wasHit === true)

/** The rifle's on-screen hits that have been judged. The shotgun is left out: a spray hits even without rewinding. */
export function tallyOf(shots: Shot[]): { onScreen: number; confirmed: number; spared: number } {
  const seen = shots
    .filter(({ counts, hits, weapon }) => counts && hits.length > 0 && WEAPONS[weapon] === RIFLE)
    .filter((shot) => shot.verdict && shot.judged && shot.judged.denial !== 'invulnerable' && !isTooLate(shot))
  const spared = seen.filter(({ judged }) => judged?.denial === 'cover').length
  return { onScreen: seen.length, confirmed: seen.filter(isConfirmed).length, spared }
}

/** The tally describes one setting, so a change starts it again. */
export function restartTally(shots: Shot[]): void {
  for (const shot of shots) shot.counts = false
}
