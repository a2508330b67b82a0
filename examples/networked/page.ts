// The game's own keys, mouse and canvas. Nothing here is netcode.
import type { Aim } from 'bitecs-rewind'
import type { Verdict } from 'bitecs-rewind/net'
import type { PredictedShot } from 'bitecs-rewind/shooter'
import { Position, rig, weapons } from './shared.ts'

const PIXELS_PER_METRE = 50
const SHOWN_MS = 300

const canvas = document.querySelector('canvas') as HTMLCanvasElement
const score = document.querySelector('output') as HTMLOutputElement
const pen = canvas.getContext('2d') as CanvasRenderingContext2D
const keys = new Set<string>()
const mouse = { x: 1, y: 0, isDown: false, wasClicked: false }
const tally = { shown: 0, confirmed: 0, wrong: 0 }
let shots: (PredictedShot & { firedAt: number })[] = []

addEventListener('keydown', ({ code }) => keys.add(code))
addEventListener('keyup', ({ code }) => keys.delete(code))
addEventListener('blur', () => keys.clear())
addEventListener('pointerup', () => (mouse.isDown = false))
canvas.addEventListener('pointerdown', () => (mouse.isDown = mouse.wasClicked = true))
canvas.addEventListener('pointermove', ({ offsetX, offsetY }) => {
  mouse.x = (offsetX - canvas.width / 2) / PIXELS_PER_METRE
  mouse.y = (canvas.height / 2 - offsetY) / PIXELS_PER_METRE
})

const axisOf = (less: string, more: string): number => Number(keys.has(more)) - Number(keys.has(less))

export const controls = (): { x: number; y: number } => ({ x: axisOf('KeyA', 'KeyD'), y: axisOf('KeyS', 'KeyW') })

/** Whether the button is down, or was at some time since the last call. */
export function isFiring(): boolean {
  const { isDown, wasClicked } = mouse
  mouse.wasClicked = false
  return isDown || wasClicked
}

export function aimFrom(eid: number): Aim {
  const angle = Math.atan2(mouse.y - Position.y[eid], mouse.x - Position.x[eid])
  return { origin: [Position.x[eid], Position.y[eid], 0], direction: [Math.cos(angle), Math.sin(angle), 0] }
}

export function showShot(shot: PredictedShot): void {
  shots.push({ ...shot, firedAt: performance.now() })
  if (shot.hits.length > 0) tally.shown++
}

export function onVerdict({ status, isMispredicted }: Verdict): void {
  if (isMispredicted) tally.wrong++
  else if (status === 'hit') tally.confirmed++
}

function drawLine(color: string, width: number, from: number[], to: number[], x = 0, y = 0): void {
  Object.assign(pen, { strokeStyle: color, lineWidth: width, lineCap: 'round' })
  pen.beginPath()
  pen.moveTo(x + from[0], y + from[1])
  pen.lineTo(x + to[0], y + to[1] + 1e-4)
  pen.stroke()
}

/** Calls `update` once a frame, and then draws the players and the latest shots. */
export function drawEachFrame(update: () => void, players: () => ArrayLike<number>): void {
  requestAnimationFrame(() => drawEachFrame(update, players))
  update()
  pen.reset()
  pen.setTransform(PIXELS_PER_METRE, 0, 0, -PIXELS_PER_METRE, canvas.width / 2, canvas.height / 2)
  for (const eid of Array.from(players()))
    for (const hitbox of rig.hitboxes) {
      const place = [Position.x[eid], Position.y[eid]]
      if (hitbox.shape === 'sphere') drawLine('peru', 2 * hitbox.radius, hitbox.center, hitbox.center, ...place)
      if (hitbox.shape === 'capsule') drawLine('steelblue', 2 * hitbox.radius, hitbox.from, hitbox.to, ...place)
    }
  shots = shots.filter(({ firedAt }) => performance.now() - firedAt < SHOWN_MS)
  for (const { origin, directions, hits } of shots) {
    const end = hits[0]?.point ?? origin.map((start, axis) => start + weapons.range * directions[0][axis])
    drawLine('gold', 0.02, origin, end)
    for (const { point } of hits) drawLine('red', 0.2, point, point)
  }
  score.value = `${players().length} playing. Hits shown: ${tally.shown}, confirmed: ${tally.confirmed}, wrong: ${tally.wrong}.`
}
