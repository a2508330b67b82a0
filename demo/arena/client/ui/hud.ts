// What lies over the view: health, weapon, score, kill feed, hit marker and notes.
import type { ServerMessage } from '../../shared/protocol.ts'
import type { Game } from '../game/game.ts'
import type { Shot } from '../game/shots.ts'
import { play } from '../view/sound.ts'
import { byId, element, isChecked, setText } from './dom.ts'

const FEED = { lines: 4, ms: 6000 }

const flash = (id: string, duration: number): void => void byId(id).animate({ opacity: [1, 1, 0] }, duration)

/** Shows the hit marker and its sound, if there is a hit. */
export function showHit(hits: { zone: string }[]): void {
  if (hits.length === 0) return
  byId('marker').className = hits.some(({ zone }) => zone === 'head') ? 'head' : ''
  flash('marker', 180)
  play('hit')
}

/** Takes back a hit that the server did not give, or shows one that only the server saw. */
export function correctHit({ hits, verdict }: Shot): void {
  const judged = verdict?.hits ?? []
  if (hits.length === 0) showHit(judged)
  else if (judged.length === 0) {
    byId('marker').className = 'lost'
    flash('marker', 180)
  }
}

/** Says in the view whatever is not as usual, since a key can change it unseen. */
export function showNotes({ client, scores, rules, picture }: Game): void {
  const withheld = scores.filter(({ entity }) => client.toClient(entity) === undefined).length
  const sent = picture.figures.length
  const notes = [
    isChecked('rule-off') && 'Rewind is off',
    isChecked('rule-ping') && 'Rewind by ping only',
    rules.cover && 'Cover protection is on',
    isChecked('wall-hack') &&
      `Wall-hack sees ${sent} of ${sent + withheld}: ${rules.fog ? `fog withholds ${withheld}` : 'fog is off'}`,
  ]
  setText('notes', notes.filter(Boolean).join('\n'))
}

/** Shows a kill, or a new score. */
export function showMessage(message: ServerMessage): void {
  if (message.type === 'kill') {
    const how = element('span', 'how', message.isHeadshot ? 'headshot' : 'shot')
    const line = element('li', '', element('bdi', '', message.killer), how, element('bdi', '', message.victim))
    byId('feed').append(line)
    if (byId('feed').children.length > FEED.lines) byId('feed').children[0].remove()
    setTimeout(() => line.remove(), FEED.ms)
  }
  if (message.type === 'room') {
    const rows = message.scores
      .toSorted((a, b) => b.kills - a.kills || a.deaths - b.deaths)
      .map(({ entity, name, kills, deaths }) => {
        const cells = [name, kills, deaths].map((value) => element('td', '', String(value)))
        return element('tr', entity === message.you ? 'you' : '', ...cells)
      })
    byId('scores').replaceChildren(...rows)
  }
}

let shownHealth = 0

/** Call it each frame. */
export function updateHud({ health, shooter: { arsenal } }: Game, nowMs: number): void {
  if (health < shownHealth) {
    flash('hurt', 300)
    play('hurt')
  }
  if (health !== shownHealth) byId('dead').hidden = health > 0
  shownHealth = health
  setText('health', String(health))
  byId('health-bar').style.width = `${health}%`
  for (const [index, slot] of [...byId('weapons').children].entries())
    slot.classList.toggle('on', index === arsenal.held)
  setText('ammo', nowMs < arsenal.reloadedAt ? 'Reloading' : `${arsenal.ammo} / ${arsenal.weapon.magazine}`)
}
