// The keys, the mouse and the picture.
import { hasComponent } from 'bitecs'
import { websocketClient } from 'bitecs-rewind/websocket/client'
import * as THREE from 'three'
import { createGameClient } from './client.ts'
import { level } from './level.ts'
import { DECK } from './shared.ts'

const EYE_HEIGHT = 0.75
const RADIANS_PER_PIXEL = 0.002

const canvas = document.querySelector('canvas') as HTMLCanvasElement
const score = document.querySelector('output') as HTMLOutputElement
const renderer = new THREE.WebGLRenderer({ canvas, antialias: true })
const camera = new THREE.PerspectiveCamera(70, canvas.width / canvas.height, 0.1, 200)
camera.rotation.set(0, -Math.PI / 2, 0, 'YXZ')
const material = new THREE.MeshNormalMaterial({ flatShading: true })
const ground = new THREE.BufferGeometry().setAttribute('position', new THREE.BufferAttribute(level.positions, 3))
const scene = new THREE.Scene().add(new THREE.Mesh(ground.setIndex([...level.indices]), material))
const ferryModel = new THREE.Mesh(new THREE.BoxGeometry(...DECK).scale(2, 2, 2), new THREE.MeshBasicMaterial())
const playerModel = new THREE.Mesh(new THREE.CapsuleGeometry(0.2, 1.4), material)
const models = new Map<number, THREE.Mesh>()

const keys = new Set<string>()
const axisOf = (less: string, more: string): number => Number(keys.has(more)) - Number(keys.has(less))
let hitCount = 0

const { world, components, client, shooter } = createGameClient({
  controls: () => ({ forward: axisOf('KeyS', 'KeyW'), right: axisOf('KeyA', 'KeyD'), jump: 0, yaw: camera.rotation.y }),
  onAppear(eid) {
    const model = (hasComponent(world, eid, components.Ferry) ? ferryModel : playerModel).clone()
    models.set(eid, model)
    scene.add(model)
  },
  onDisappear(eid) {
    models.get(eid)?.removeFromParent()
    models.delete(eid)
  },
  onVerdict({ hits }) {
    if (hits.some(({ zone }) => zone !== 'deck')) score.value = `Hits: ${++hitCount}.`
  },
})

addEventListener('keydown', ({ code }) => {
  keys.add(code)
  if (code === 'Space') client.press('jump')
})
addEventListener('keyup', ({ code }) => keys.delete(code))
addEventListener('blur', () => keys.clear())
canvas.addEventListener('pointerdown', () => {
  if (document.pointerLockElement !== canvas) return void canvas.requestPointerLock()
  const direction = camera.getWorldDirection(new THREE.Vector3())
  shooter.fire({ origin: camera.position.toArray(), direction: direction.toArray() })
})
canvas.addEventListener('pointermove', ({ movementX, movementY }) => {
  if (document.pointerLockElement !== canvas) return
  const yaw = camera.rotation.y - movementX * RADIANS_PER_PIXEL
  camera.rotation.y = Math.atan2(Math.sin(yaw), Math.cos(yaw))
  camera.rotation.x = THREE.MathUtils.clamp(camera.rotation.x - movementY * RADIANS_PER_PIXEL, -1.5, 1.5)
})

await client.connect(websocketClient({ url: 'ws://127.0.0.1:9208' }))
score.value = 'Hits: 0.'
renderer.setAnimationLoop(() => {
  client.update()
  const { Position, Heading } = components
  for (const [eid, model] of models) {
    model.position.set(Position.x[eid], Position.y[eid], Position.z[eid])
    model.rotation.y = Heading.yaw[eid]
    model.visible = eid !== client.entity
    if (!model.visible) camera.position.copy(model.position).y += EYE_HEIGHT
  }
  renderer.render(scene, camera)
})
