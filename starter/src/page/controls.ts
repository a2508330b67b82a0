// The keyboard and the mouse.
import { MathUtils } from 'three'
import type { Input } from '../shared/state.ts'

const RADIANS_PER_PIXEL = 0.0025
const STEEPEST_PITCH = 1.3

/** Where the camera points. It follows the mouse at once, and never waits for a tick. */
export const look = { yaw: 0, pitch: 0 }

const keys = new Set<string>()
const trigger = { isDown: false, wasPulled: false }

export const hasMouse = (): boolean => document.pointerLockElement !== null

addEventListener('keydown', ({ code }) => keys.add(code))
addEventListener('keyup', ({ code }) => keys.delete(code))
addEventListener('blur', () => keys.clear())

addEventListener('mousedown', () => {
  if (!hasMouse()) {
    document.body.requestPointerLock()
    return
  }
  trigger.isDown = true
  trigger.wasPulled = true
})

addEventListener('mouseup', () => {
  trigger.isDown = false
})

addEventListener('mousemove', ({ movementX, movementY }) => {
  if (!hasMouse()) return
  const yaw = look.yaw - movementX * RADIANS_PER_PIXEL
  look.yaw = Math.atan2(Math.sin(yaw), Math.cos(yaw)) // between -π and π
  look.pitch = MathUtils.clamp(look.pitch - movementY * RADIANS_PER_PIXEL, -STEEPEST_PITCH, STEEPEST_PITCH)
})

const held = (code: string): number => (keys.has(code) ? 1 : 0)

export function readInput(): Input {
  return {
    forward: held('KeyW') - held('KeyS'),
    right: held('KeyD') - held('KeyA'),
    jump: held('Space'),
    yaw: look.yaw,
    pitch: look.pitch,
  }
}

/** Whether the button is down, or was clicked since the last call. */
export function readTrigger(): boolean {
  const { isDown, wasPulled } = trigger
  trigger.wasPulled = false
  return isDown || wasPulled
}
