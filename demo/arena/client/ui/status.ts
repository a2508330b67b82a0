// What the page says while there is no game, and the way back into one.
import { type CloseReason, ConnectError, type ConnectFailure } from 'bitecs-rewind/net'
import { explainLoss } from '../game/explain.ts'
import { NoWebGlError } from '../view/stage.ts'
import { byId, setText } from './dom.ts'
import { setFields } from './settings.ts'

/** What the page is doing. The style sheet shows and hides by it. */
export type Mode = 'connecting' | 'failed' | 'lost' | 'menu' | 'playing' | 'frozen'

/** Switches the page over. */
export function setMode(mode: Mode): void {
  if (document.body.dataset.mode !== mode) document.body.dataset.mode = mode
}

const FAILURES: Partial<Record<ConnectFailure, string>> = {
  full: 'The arena is full. Try again when someone has left.',
  protocol: 'The game has changed since this page was loaded. Try again.',
  refused: 'The server turned this page away. Open the game at the address that you were given.',
  'udp-blocked': 'Your network blocks the game. Try another network, or turn off any VPN.',
}
const RETRY_MS = 1000

function showTrouble(mode: Mode, title: string, detail: string): void {
  if (document.pointerLockElement) document.exitPointerLock()
  setText('trouble-title', title)
  setText('trouble-detail', detail)
  setMode(mode)
}

function adviceFor(error: Error): string {
  if (error instanceof NoWebGlError)
    return 'This browser cannot draw 3D. Turn on graphics acceleration in its settings, or try another browser.'
  if (error instanceof ConnectError)
    return FAILURES[error.reason] ?? 'The server cannot be reached. Check your connection, and try again.'
  return 'The game could not start. Try again, or try another browser.'
}

/** Tells the player what to do. The cause goes to the console, for whoever runs the game. */
export function showFailure(error: Error): void {
  console.error(error)
  showTrouble('failed', 'Could not join', adviceFor(error))
}

/** Says why the game ended. */
export function showLoss(reason: CloseReason, transport: string | undefined): void {
  const loss = byId<HTMLInputElement>('loss').valueAsNumber / 100
  const { title, detail, isSelfMade } = explainLoss(reason, { transport, loss })
  if (isSelfMade) setFields({ loss: '0' })
  showTrouble('lost', title, detail)
}

/** Loads the page again as soon as the server answers. */
export async function tryAgain(): Promise<void> {
  setText('connecting-title', 'Waiting for the server…')
  setText('connecting-detail', 'You will be back in as soon as it answers.')
  setMode('connecting')
  const ask = (): Promise<Response | undefined> =>
    fetch(location.href, { signal: AbortSignal.timeout(5 * RETRY_MS) }).catch(() => undefined)
  while (!(await ask())?.ok) await new Promise((resolve) => setTimeout(resolve, RETRY_MS))
  location.reload()
}
