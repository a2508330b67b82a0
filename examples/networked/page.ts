// The game's own keys, mouse and canvas. Nothing here is netcode.
import type { Aim, RigHitbox } from 'bitecs-rewind'
import type { Verdict } from 'bitecs-rewind/net'
import type { PredictedShot } from 'bitecs-rewind/shooter'
import { rig, weapons, write } from './shared.ts'

const PIXELS_PER_METRE = 50
const SHOWN_MS = 300
const NUMBERS_PER_BONE = 7

const canvas = document.querySelector('canvas') as HTMLCanvasElement
const score = document.querySelector('output') as HTMLOutputElement
const pen = canvas.getContext('2d') as CanvasRenderingContext2D
const keys = new Set<string>()
const mouse = { x: 1, y: 0, isDown: false, wasClicked: false }
const tally = { shown: 0, confirmed: 0, wrong: 0 }
const pose = new Float32Array(rig.bones.length * NUMBERS_PER_BONE)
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

/** From the entity's first bone towards the mouse. */
export function aimFrom(eid: number): Aim {
  write(eid, pose)
  const [x, y] = pose
  const angle = Math.atan2(mouse.y - y, mouse.x - x)
  return { origin: [x, y, 0], direction: [Math.cos(angle), Math.sin(angle), 0] }
}

export function showShot(shot: PredictedShot): void {
  shots.push({ ...shot, firedAt: performance.now() })
  if (shot.hits.length > 0) tally.shown++
}

export function onVerdict({ status, isMispredicted }: Verdict): void {
  if (isMispredicted) tally.wrong++
  else if (status === 'hit') tally.confirmed++
}

function drawLine(color: string, width: number, from: number[], to: number[]): void {
  Object.assign(pen, { strokeStyle: color, lineWidth: width, lineCap: 'round' })
  pen.beginPath()
  pen.moveTo(from[0], from[1])
  pen.lineTo(to[0], to[1] + 1e-4)
  pen.stroke()
}

/** Where a point on a bone of `pose` is on the canvas: turned by the bone's quaternion, and moved to its place. */
function project(bone: string, [a, b, c]: number[]): number[] {
  const [left, up, , x, y, z, w] = pose.subarray(rig.bones.indexOf(bone) * NUMBERS_PER_BONE)
  return [
    left + a + 2 * (b * (x * y - z * w) + c * (x * z + y * w) - a * (y * y + z * z)),
    up + b + 2 * (a * (x * y + z * w) + c * (y * z - x * w) - b * (x * x + z * z)),
  ]
}

/** Draws a capsule as a thick line, and a sphere or a box as a dot. */
function drawHitbox(hitbox: RigHitbox): void {
  const [from, to] = hitbox.shape === 'capsule' ? [hitbox.from, hitbox.to] : [hitbox.center, hitbox.center]
  const radius = hitbox.shape === 'box' ? Math.min(...hitbox.halfExtents) : hitbox.radius
  const color = hitbox.zone === 'head' ? 'peru' : 'steelblue'
  drawLine(color, 2 * radius, project(hitbox.bone, from), project(hitbox.bone, to))
}

/** Calls `update` once a frame, and then draws the players and the latest shots. */
export function drawEachFrame(update: () => void, players: () => ArrayLike<number>): void {
  requestAnimationFrame(() => drawEachFrame(update, players))
  update()
  pen.reset()
  pen.setTransform(PIXELS_PER_METRE, 0, 0, -PIXELS_PER_METRE, canvas.width / 2, canvas.height / 2)
  for (const eid of Array.from(players())) {
    write(eid, pose)
    rig.hitboxes.forEach(drawHitbox)
  }
  shots = shots.filter(({ firedAt }) => performance.now() - firedAt < SHOWN_MS)
  for (const { origin, directions, hits } of shots) {
    const end = hits[0]?.point ?? origin.map((start, axis) => start + weapons.range * directions[0][axis])
    drawLine('gold', 0.02, origin, end)
    for (const { point } of hits) drawLine('red', 0.2, point, point)
  }
  score.value = `${players().length} playing. Hits shown: ${tally.shown}, confirmed: ${tally.confirmed}, wrong: ${tally.wrong}.`
}
