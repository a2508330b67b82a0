import { CanvasTexture, Mesh, MeshBasicMaterial, PlaneGeometry, SRGBColorSpace, Vector3 } from 'three'
import { BUILDINGS, HALF_SIZE } from '../../shared/level.ts'
import type { Solid } from '../../shared/solid.ts'
import { paintCanvas } from './canvas.ts'

const PIXELS = 2048
const TILE = 2

/** The floor, with its tiles and the shadows that `sun` casts of the walls. */
export function createFloor(sun: Vector3): Mesh {
  const canvas = paintCanvas(PIXELS, PIXELS, (pen) => {
    const pixelsPerMetre = PIXELS / (2 * HALF_SIZE)
    pen.fillStyle = '#474c57'
    pen.fillRect(0, 0, PIXELS, PIXELS)
    pen.setTransform(pixelsPerMetre, 0, 0, pixelsPerMetre, PIXELS / 2, PIXELS / 2)
    for (let x = -HALF_SIZE; x < HALF_SIZE; x += TILE) {
      for (let z = -HALF_SIZE; z < HALF_SIZE; z += TILE) {
        pen.fillStyle = (x + z) % (2 * TILE) === 0 ? '#646874' : '#5e626e'
        pen.fillRect(x + 0.02, z + 0.02, TILE - 0.04, TILE - 0.04)
      }
    }
    pen.strokeStyle = '#5fe3c066'
    pen.lineWidth = 0.08
    pen.arc(0, 1, 3, 0, 2 * Math.PI)
    pen.stroke()

    pen.fillStyle = '#10142a70'
    pen.beginPath()
    for (const solid of BUILDINGS) addShadow(pen, solid, sun)
    pen.fill()
  })
  const map = new CanvasTexture(canvas)
  map.colorSpace = SRGBColorSpace
  const plane = new PlaneGeometry(2 * HALF_SIZE, 2 * HALF_SIZE).rotateX(-Math.PI / 2)
  const floor = new Mesh(plane, new MeshBasicMaterial({ map }))
  floor.renderOrder = 1
  return floor
}

/** A solid's shadow is made of its sunlit triangles, each dropped to the floor along the sun's rays. */
function addShadow(pen: CanvasRenderingContext2D, { geometry }: Solid, sun: Vector3): void {
  const { position, normal } = geometry.attributes
  for (let index = 0; index < position.count; index++) {
    if (new Vector3().fromBufferAttribute(normal, index).dot(sun) <= 0) continue
    const corner = new Vector3().fromBufferAttribute(position, index)
    const { x, z } = corner.addScaledVector(sun, -corner.y / sun.y)
    if (index % 3 === 0) pen.moveTo(x, z)
    else pen.lineTo(x, z)
  }
}
