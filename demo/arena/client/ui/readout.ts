// The panel's figures: the share confirmed, and the list of recent shots.
import { KEPT_SHOTS } from '../../shared/protocol.ts'
import { outcomeOf } from '../game/explain.ts'
import type { Game } from '../game/game.ts'
import { type Shot, tallyOf } from '../game/shots.ts'
import { byId, element, setText } from './dom.ts'

const LISTED_SHOTS = 20

/** Shows the share of on-screen hits that the server confirmed. */
export function showTally({ shots, rules }: Game): void {
  const { onScreen, confirmed, spared } = tallyOf(shots)
  const share = confirmed / onScreen
  setText('share', onScreen > 0 ? `${Math.floor((100 * confirmed) / onScreen)}%` : '–')
  setText('tally', onScreen > 0 ? `${confirmed} of ${onScreen} rifle hits` : 'Hit a bot with the rifle')
  setText('spared', rules.cover ? `Cover protection denied ${spared}` : '')
  byId('share').className = onScreen === 0 ? '' : share >= 0.9 ? 'hit' : 'lost'
}

/** Makes the function that brings the list up to date. It holds still under the mouse, so that a row can be clicked. */
export function createShotList(onPick: (shot: Shot) => void): (shots: Shot[]) => void {
  const list = byId('shots')
  let newest = 0
  // Not `:hover`, which a finger leaves on after a tap.
  let isUnderMouse = false
  list.addEventListener('pointermove', ({ pointerType }) => (isUnderMouse = pointerType === 'mouse'))
  list.addEventListener('pointerleave', () => (isUnderMouse = false))
  return (shots) => {
    // Not for ever: the server forgets old reports.
    const isStale = (shots.at(-1)?.shot ?? 0) - newest > KEPT_SHOTS / 2
    if (isUnderMouse && !document.pointerLockElement && !isStale) return
    for (const shot of shots) {
      if (shot.shot <= newest || !shot.verdict || !shot.judged) continue
      newest = shot.shot
      const { kind, text } = outcomeOf(shot)
      const cells = [`#${shot.shot}`, text, `${shot.judged.rewindMs} ms`].map((cell) => element('span', '', cell))
      const row = element('button', kind, ...cells)
      row.addEventListener('click', () => onPick(shot))
      list.prepend(row)
      list.children[LISTED_SHOTS]?.remove()
    }
  }
}
