import { MathUtils } from 'three'
import { MOST_PITCH, wrapAngle } from '../../shared/aim.ts'
import type { Input } from '../../shared/protocol.ts'
import type { Game } from '../game/game.ts'

const RADIANS_PER_PIXEL = 0.0022

/** The field of the input that each key works, and the value that it adds. */
const KEYS: Record<string, [field: keyof Input, value: number]> = {
  KeyW: ['forward', 1],
  ArrowUp: ['forward', 1],
  KeyS: ['forward', -1],
  ArrowDown: ['forward', -1],
  KeyD: ['right', 1],
  ArrowRight: ['right', 1],
  KeyA: ['right', -1],
  ArrowLeft: ['right', -1],
  ShiftLeft: ['walk', 1],
  ShiftRight: ['walk', 1],
  Space: ['jump', 1],
  KeyE: ['dash', 1],
}

/** Hands the game the keys in play, and the mouse while `canvas` has the pointer. */
export function bindControls(game: Game, canvas: HTMLElement): void {
  const { input, client } = game
  const held = new Set<string>()
  const isLocked = (): boolean => document.pointerLockElement === canvas

  function readKeys(): void {
    for (const [field] of Object.values(KEYS)) input[field] = 0
    for (const [field, value] of [...held].map((code) => KEYS[code])) input[field] = Math.sign(input[field] + value)
  }
  function letGo(): void {
    held.clear()
    readKeys()
    game.isTriggerHeld = false
  }

  addEventListener('keydown', (event) => {
    const { code } = event
    const isShared = /^(Space|Arrow)/.test(code)
    // With the pointer free, Space and the arrows belong to the panel's control that has the focus, if one has.
    const isForGame = isLocked() || (game.isHandsFree && !(isShared && event.target !== document.body))
    if (!isForGame || event.ctrlKey || event.metaKey) return
    if (isShared) event.preventDefault()
    if (/^Digit[1-3]$/.test(code)) game.shooter.arsenal.select(Number(code.at(-1)) - 1)
    if (code === 'KeyR') game.reload()
    if (!(code in KEYS) || held.has(code)) return
    // A tap counts, even if it is over before the next tick.
    client.press(...KEYS[code])
    held.add(code)
    readKeys()
  })
  addEventListener('keyup', ({ code }) => held.delete(code) && readKeys())
  addEventListener('mousedown', ({ button }) => {
    if (!isLocked() || button !== 0) return
    game.isTriggerHeld = true
    game.fire()
  })
  addEventListener('mouseup', ({ button }) => (game.isTriggerHeld &&= button !== 0))
  document.addEventListener('pointerlockchange', letGo)
  addEventListener('blur', letGo)
  addEventListener('mousemove', ({ movementX, movementY }) => {
    if (!isLocked() || game.isHandsFree || client.watching) return
    input.yaw = wrapAngle(input.yaw - movementX * RADIANS_PER_PIXEL)
    input.pitch = MathUtils.clamp(input.pitch - movementY * RADIANS_PER_PIXEL, -MOST_PITCH, MOST_PITCH)
  })
}
