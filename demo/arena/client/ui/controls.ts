import { MathUtils } from 'three'
import { MOST_PITCH, wrapAngle } from '../../shared/aim.ts'
import type { Game } from '../game/game.ts'

const RADIANS_PER_PIXEL = 0.0022

/** Listens to the keys in play, and to the mouse while `canvas` has the pointer. Call the result before each frame. */
export function createControls(game: Game, canvas: HTMLElement): () => void {
  const { input } = game
  const held = new Set<string>()
  /** Pressed since the last frame, so that a tap shorter than a frame still counts. */
  const tapped = new Set<string>()
  const isLocked = (): boolean => document.pointerLockElement === canvas
  const press = (code: string): void => {
    held.add(code)
    tapped.add(code)
  }

  addEventListener('keydown', (event) => {
    const isShared = /^(Space|Arrow)/.test(event.code)
    // With the pointer free, Space and the arrows belong to the panel's control that has the focus, if one has.
    const isForGame = isLocked() || (game.isHandsFree && !(isShared && event.target !== document.body))
    if (!isForGame || event.ctrlKey || event.metaKey) return
    press(event.code)
    if (isShared) event.preventDefault()
  })
  addEventListener('keyup', ({ code }) => held.delete(code))
  addEventListener('mousedown', ({ button }) => isLocked() && press(`Mouse${button}`))
  addEventListener('mouseup', ({ button }) => held.delete(`Mouse${button}`))
  document.addEventListener('pointerlockchange', () => held.clear())
  addEventListener('blur', () => held.clear())
  addEventListener('mousemove', ({ movementX, movementY }) => {
    if (!isLocked() || game.isHandsFree) return
    input.yaw = wrapAngle(input.yaw - movementX * RADIANS_PER_PIXEL)
    input.pitch = MathUtils.clamp(input.pitch - movementY * RADIANS_PER_PIXEL, -MOST_PITCH, MOST_PITCH)
  })

  const down = (...codes: string[]): number => Number(codes.some((code) => held.has(code) || tapped.has(code)))
  return () => {
    input.forward = down('KeyW', 'ArrowUp') - down('KeyS', 'ArrowDown')
    input.right = down('KeyD', 'ArrowRight') - down('KeyA', 'ArrowLeft')
    input.walk = down('ShiftLeft', 'ShiftRight')
    input.jump = down('Space')
    if (down('Digit1', 'Digit2')) game.select(down('Digit2'))
    if (tapped.has('KeyR')) game.reload()
    game.isTriggerHeld = down('Mouse0') === 1
    tapped.clear()
  }
}
