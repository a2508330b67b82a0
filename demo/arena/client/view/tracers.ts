import { CylinderGeometry, Group, Mesh, MeshBasicMaterial, type Object3D, type Vector3 } from 'three'

/** Streaks of light along shots. They are for show: the server decides what was hit. */
export interface Tracers {
  object: Group
  add: (muzzle: Vector3, end: Vector3) => void
  update: (frameMs: number) => void
}

const POOL = 32
const FADE_MS = 110
/** One metre along Z, and wider at the end that is far from the camera, to make up for the distance. */
const STREAK = new CylinderGeometry(0.011, 0.0015, 1, 4, 1, true).translate(0, 0.5, 0).rotateX(Math.PI / 2)

/** Makes a pool of streaks, of which the oldest is reused. */
export function createTracers(camera: Object3D): Tracers {
  const streaks = Array.from({ length: POOL }, () => {
    const style = { color: 0xffa45c, transparent: true, opacity: 0, depthWrite: false }
    return new Mesh(STREAK, new MeshBasicMaterial(style))
  })
  const strengths = streaks.map(() => 0)
  let next = 0
  return {
    object: new Group().add(...streaks),
    add(muzzle, end) {
      const streak = streaks[next]
      const [near, far] = [muzzle, end].sort((a, b) => a.distanceTo(camera.position) - b.distanceTo(camera.position))
      streak.position.copy(near)
      streak.lookAt(far)
      streak.scale.z = muzzle.distanceTo(end)
      strengths[next] = 1
      next = (next + 1) % POOL
    },
    update(frameMs) {
      for (const [index, streak] of streaks.entries()) {
        streak.material.opacity = strengths[index]
        streak.visible = strengths[index] > 0
        // Faded after it is shown, so that even the slowest frame has the streak.
        strengths[index] -= frameMs / FADE_MS
      }
    },
  }
}
