// A cloud of smoke casts its shadow as the level does, with triangles. All clouds share one ball of radius 1.
import { vec3 } from 'gl-matrix'
import type { Vec3 } from '../geometry/vector.ts'
import { anyHit, Trace } from '../walls/trace.ts'
import { buildTriangleTree, TRIANGLE_STRIDE, type TriangleTree } from '../walls/tree.ts'

/** A checked copy of one of the game's balls of smoke. */
export interface Cloud {
  readonly center: Vec3
  readonly radius: number
}

/** The ball has this many bands from pole to pole, which leaves it up to 6% smaller than the cloud. */
const BANDS = 6

function buildBall(): TriangleTree {
  const pointAt = (band: number, slice: number): number[] => {
    const [down, around] = [(band * Math.PI) / BANDS, (slice * Math.PI) / BANDS]
    return [Math.sin(down) * Math.cos(around), Math.cos(down), Math.sin(down) * Math.sin(around)]
  }
  const corners: number[] = []
  for (let band = 0; band < BANDS; band++) {
    for (let slice = 0; slice < 2 * BANDS; slice++) {
      const diagonal = [...pointAt(band, slice + 1), ...pointAt(band + 1, slice)]
      if (band > 0) corners.push(...pointAt(band, slice), ...diagonal)
      if (band < BANDS - 1) corners.push(...pointAt(band + 1, slice + 1), ...diagonal)
    }
  }
  return buildTriangleTree(Float64Array.from(corners))
}

/** Whether a point is inside a cloud, from where it sees nothing. */
export function isInSmoke(smoke: Cloud[], point: Vec3): boolean {
  for (const { center, radius } of smoke) if (vec3.distance(center, point) < radius) return true
  return false
}

let ball: TriangleTree | undefined
const inBall = /* @__PURE__ */ new Trace()
const corners = /* @__PURE__ */ new Float64Array(TRIANGLE_STRIDE)

/** The corners of some triangle of a cloud that cuts a ray. The array is reused. */
export function findSmoke(smoke: Cloud[], ray: Trace): Float64Array | undefined {
  for (const { center, radius } of smoke) {
    ball ??= buildBall()
    for (let axis = 0; axis < 3; axis++) {
      inBall.origin[axis] = (ray.origin[axis] - center[axis]) / radius
      inBall.step[axis] = ray.step[axis] / radius
    }
    const triangle = anyHit(ball, inBall)
    if (triangle < 0) continue
    for (let part = 0; part < TRIANGLE_STRIDE; part++)
      corners[part] = center[part % 3] + radius * ball.corners[triangle * TRIANGLE_STRIDE + part]
    return corners
  }
  return undefined
}
