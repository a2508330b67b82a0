// The panel's figures: the share confirmed, and the list of recent shots.
import { outcomeOf } from '../game/explain.ts'
import type { Game } from '../game/game.ts'
import { type Shot, tallyOf } from '../game/shots.ts'
import { byId, element, setText } from './dom.ts'

/** The list has so many places. The next few to be filled are left empty, so that a late tap cannot pick a newer shot. */
const PLACES = { all: 18, empty: 3 }

/** Shows the share of on-screen hits that the server confirmed. */
export function showTally({ shots, rules }: Game): void {
  const { onScreen, confirmed, spared } = tallyOf(shots)
  const share = confirmed / onScreen
  setText('share', onScreen > 0 ? `${Math.floor((100 * confirmed) / onScreen)}%` : '–')
  setText('tally', onScreen > 0 ? `${confirmed} of ${onScreen} rifle hits` : 'Hit a bot with the rifle')
  setText('spared', rules.cover ? `Cover protection denied ${spared}` : '')
  byId('share').className = onScreen === 0 ? '' : share >= 0.9 ? 'hit' : 'lost'
}

/** Makes the function that brings the list up to date. A shot keeps its place, so the list never moves under a finger. */
export function createShotList(onPick: (shot: Shot) => void): (shots: Shot[]) => void {
  const places = Array.from({ length: PLACES.all }, () => element('div', ''))
  byId('shots').append(...places)
  const placeOf = (count: number): HTMLElement => places[count % PLACES.all]
  let [newest, listed] = [0, 0]
  return (shots) => {
    for (const shot of shots) {
      if (shot.shot <= newest || !shot.verdict || !shot.judged) continue
      newest = shot.shot
      const { kind, word, text } = outcomeOf(shot)
      const button = element('button', kind, element('span', '', `#${shot.shot}`), element('span', '', word))
      button.title = `${text}, rewound by ${shot.judged.rewindMs} ms`
      button.addEventListener('click', () => onPick(shot))
      placeOf(listed + PLACES.empty).replaceChildren()
      placeOf(listed++).replaceChildren(button)
    }
  }
}
