import { MAX_NAME_LENGTH } from '../../shared/protocol.ts'
import type { Game } from '../game/game.ts'
import type { Inspector } from '../inspector.ts'
import { byId, isChecked } from './dom.ts'

/** Makes the opening card work: the name, the ways to start, and the ways back. */
export function bindMenu(game: Game, canvas: HTMLElement, inspector: Inspector): void {
  const name = byId<HTMLInputElement>('name')
  name.maxLength = MAX_NAME_LENGTH

  async function takePointer(): Promise<void> {
    name.blur()
    // A touch screen has no pointer to take.
    if (!matchMedia('(any-pointer: fine)').matches) return
    // A browser refuses for a moment after Escape. The card then stays, for another click.
    await canvas.requestPointerLock()?.catch(() => {})
  }
  byId('menu').addEventListener('submit', (event) => {
    event.preventDefault()
    takePointer()
  })
  canvas.addEventListener('click', () => !inspector.isFrozen && takePointer())
  for (const id of ['spectate', 'watch-next']) byId(id).addEventListener('click', () => game.spectate(true))
  byId('watch-stop').addEventListener('click', () => game.spectate(false))
  byId('report-close').addEventListener('click', inspector.resume)
  addEventListener('keydown', ({ code }) => {
    if (code !== 'Escape' || document.pointerLockElement) return
    if (inspector.isFrozen) inspector.resume()
    else if (game.client.watching?.agoMs === 0) game.spectate(false)
    else if (isChecked('hands-free')) byId('hands-free').click()
  })
}
