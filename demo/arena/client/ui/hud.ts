// What lies over the view: health, weapon, score, kill feed, hit marker and notes.
import { DASH } from '../../shared/movement.ts'
import type { ServerMessage } from '../../shared/protocol.ts'
import { type Game, nameOf } from '../game/game.ts'
import { type Shot, woundsOf } from '../game/shots.ts'
import { play } from '../view/sound.ts'
import { byId, element, isChecked, setText } from './dom.ts'

const FEED = { lines: 4, ms: 6000 }

const flash = (id: string, duration: number): void => void byId(id).animate({ opacity: [1, 1, 0] }, duration)

/** Shows the hit marker and its sound, if there is a hit. */
export function showHit(hits: readonly { zone?: string }[]): void {
  if (hits.length === 0) return
  byId('marker').className = hits.some(({ zone }) => zone === 'head') ? 'head' : ''
  flash('marker', 180)
  play('hit')
}

/** Takes back a hit that the server did not give, or shows one that only the server saw. */
export function correctHit(shot: Shot): void {
  const judged = shot.verdict?.hits ?? []
  if (woundsOf(shot).length === 0) showHit(judged)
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
    client.stats.isTooSlow && document.pointerLockElement && 'This page is slow, so your hits may not count',
    client.transport === 'websocket' &&
      byId<HTMLInputElement>('loss').valueAsNumber > 0 &&
      'On WebSocket, loss stalls the game',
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
    const how = element('span', 'how', message.how)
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

/** Says whose eyes the player is looking through. The style sheet hides the player's own kit meanwhile. */
function showWatching(game: Game): void {
  const { watching } = game.client
  const kind = watching ? (watching.agoMs > 0 ? 'kill-cam' : 'spectating') : ''
  if (byId('hud').className !== kind) byId('hud').className = kind
  setText('watch-kind', kind === 'kill-cam' ? 'Kill-cam: as seen by' : 'Spectating')
  setText('watch-name', (watching?.entity !== undefined && nameOf(game, watching.entity)) || '')
}

let shownHealth = 0

/** Call it each frame. */
export function updateHud(game: Game, nowMs: number): void {
  const { health, client, picture } = game
  const { arsenal } = game.shooter
  showWatching(game)
  if (health < shownHealth) {
    flash('hurt', 300)
    play('hurt')
  }
  if (health !== shownHealth) byId('dead').hidden = health > 0
  shownHealth = health
  setText('health', String(health))
  byId('health-bar').style.width = `${health}%`
  const { length: carried } = arsenal.weapons
  for (const [index, slot] of [...byId('weapons').children].entries()) {
    slot.classList.toggle('on', index === arsenal.held)
    slot.toggleAttribute('hidden', index >= carried)
  }
  const dashWait = client.entity === undefined ? 0 : picture.components.Motion.dashWait[client.entity]
  byId('dash-bar').style.width = `${100 - (100 * dashWait) / DASH.cooldownTicks}%`
  // The hands are empty until the server has sent the weapons.
  const rounds = arsenal.weapon.name ? `${arsenal.ammo} / ${arsenal.weapon.magazine}` : ''
  setText('ammo', nowMs < arsenal.reloadedAt ? 'Reloading' : rounds)
}
