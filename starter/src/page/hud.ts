// The text and the crosshair that lie over the scene.
import type { NetClient, Verdict } from 'bitecs-rewind/net'
import { isAlive, Player } from '../shared/state.ts'
import { hasMouse } from './controls.ts'

const element = (id: string): HTMLElement => document.getElementById(id) as HTMLElement
const hits = { shown: 0, confirmed: 0 }

export function showMessage(text: string): void {
  element('message').textContent = text
}

/** Called as the player fires, before the server has heard of the shot. */
export function showHit(): void {
  hits.shown++
  element('crosshair').animate([{ scale: 3, background: 'red' }, {}], 250)
}

/** Called a round trip later, with what the server decided. */
export function countVerdict({ status }: Verdict): void {
  if (status === 'hit') hits.confirmed++
}

export function drawHud({ stats }: NetClient, self: number): void {
  const { health, kills, deaths } = Player
  const ping = Math.round(stats.rttMs)
  element('score').textContent = `Health ${health[self]} · Kills ${kills[self]} · Deaths ${deaths[self]}`
  element('network').textContent = `Ping ${ping} ms · Hits shown ${hits.shown} · Confirmed ${hits.confirmed}`

  if (!isAlive(self)) showMessage('You died. You will be back in a moment.')
  else if (!hasMouse()) showMessage('Click to play. W, A, S and D move, Space jumps, and the mouse aims and fires.')
  else if (stats.isTooSlow) showMessage('This page draws too few frames a second, so some hits may not count.')
  else showMessage('')
}
