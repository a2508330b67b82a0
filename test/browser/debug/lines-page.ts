import { Mesh, MeshBasicMaterial, PerspectiveCamera, PlaneGeometry, Scene, WebGLRenderer } from 'three'
import { drawReport } from '../../../src/debug/index.ts'
import { createShotLines } from '../../../src/three/index.ts'

/** Renders a report behind a grey wall, and counts the pixels of each colour. */
export function countColors(report, thickness) {
  const renderer = new WebGLRenderer({ preserveDrawingBuffer: true })
  renderer.setSize(600, 400)
  document.body.append(renderer.domElement)
  const camera = new PerspectiveCamera(40, 1.5)
  camera.position.set(1.5, 0.5, 7)
  camera.lookAt(0.3, -0.4, 10)
  const wall = new Mesh(new PlaneGeometry(50, 50), new MeshBasicMaterial({ color: 0x202020 }))
  wall.rotateY(Math.PI).position.z = 8
  const lines = createShotLines()
  lines.add(drawReport(report, { thickness }))
  renderer.render(new Scene().add(wall, lines.object), camera)

  const gl = renderer.getContext()
  const pixels = new Uint8Array(600 * 400 * 4)
  gl.readPixels(0, 0, 600, 400, gl.RGBA, gl.UNSIGNED_BYTE, pixels)
  const counts = {}
  for (let at = 0; at < pixels.length; at += 4) {
    const color = ((pixels[at] << 16) | (pixels[at + 1] << 8) | pixels[at + 2]).toString(16)
    counts[color] = (counts[color] ?? 0) + 1
  }
  return counts
}
