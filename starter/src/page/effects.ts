// Tracers, and the marks where they end.
import { BufferGeometry, Line, LineBasicMaterial, Mesh, MeshBasicMaterial, SphereGeometry, type Vector3 } from 'three'
import { scene } from './scene.ts'

const SHOWN_MS = 150
const TRACER = new LineBasicMaterial({ color: '#fff2a8' })
const BALL = new SphereGeometry(0.1, 12, 8)
const BLOOD = new MeshBasicMaterial({ color: '#ff2d2d' })
const SPARK = new MeshBasicMaterial({ color: '#fff2a8' })

export function drawShot(from: Vector3, to: Vector3, isHit = false): void {
  const tracer = new Line(new BufferGeometry().setFromPoints([from, to]), TRACER)
  const mark = new Mesh(BALL, isHit ? BLOOD : SPARK)
  mark.position.copy(to)
  scene.add(tracer, mark)

  setTimeout(() => {
    scene.remove(tracer, mark)
    tracer.geometry.dispose()
  }, SHOWN_MS)
}
