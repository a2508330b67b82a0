import type { Node, Primitive } from '@gltf-transform/core'
import { mat4, type ReadonlyMat4, vec3 } from 'gl-matrix'
import { rewindError } from '../check.ts'
import { checkMeshes } from './limits.ts'
import { countInstances, indicesOf, instanceMatrix, numbersOf, positionsOf } from './meshes.ts'
import type { Model } from './skeleton.ts'

/** The triangles of one node's mesh, and the bones that move them. */
export interface Surface {
  /** The index of its node among the skeleton's bones. */
  node: number
  /** The names of the node and of its mesh. */
  names: string[]
  skinned: boolean
  /** The bones that move it, each with the matrix from the mesh's frame to its own. */
  binds: { bone: number; matrix: ReadonlyMat4 }[]
  positions: number[]
  /** Further vertices, each halfway between two earlier ones in every pose. */
  midpoints: [number, number][]
  /** For each vertex, the shares of the `binds` that move it. */
  influences: { bind: number; weight: number }[][]
  /** Three vertex indices each. */
  triangles: number[][]
}

/** Every mesh of a model that has triangles. */
export function surfacesOf({ nodes, bones }: Model): Surface[] {
  checkMeshes(nodes)
  const indices = new Map(nodes.map((node, index) => [node, index]))
  return nodes
    .map((node, index) => surfaceOf(node, bones[index].name, index, indices))
    .filter(({ triangles }) => triangles.length > 0)
}

function surfaceOf(node: Node, name: string, index: number, indices: Map<Node, number>): Surface {
  const mesh = node.getMesh()
  const skin = node.getSkin()
  const names = [...new Set([node.getName(), mesh?.getName() ?? '', name])].filter(Boolean)
  const binds = (skin?.listJoints() ?? [node]).map((joint, at) => ({
    bone: indices.get(joint) ?? -1,
    matrix: (skin?.getInverseBindMatrices()?.getElement(at, []) as ReadonlyMat4 | undefined) ?? mat4.create(),
  }))
  const surface: Surface = {
    node: index,
    names,
    skinned: !!skin,
    binds,
    positions: [],
    midpoints: [],
    influences: [],
    triangles: [],
  }
  for (const primitive of mesh?.listPrimitives() ?? []) addPrimitive(surface, node, primitive)
  const sound =
    surface.positions.every(Number.isFinite) &&
    surface.triangles.every((corners) => corners.every((corner) => corner < surface.influences.length)) &&
    binds.every(({ bone }) => bone >= 0) &&
    surface.influences.every((shares) => shares.every(({ bind }) => bind < binds.length))
  if (!sound)
    throw rewindError(`the mesh ${JSON.stringify(names[0] ?? '')} has broken vertices or joints; export it again.`)
  return surface
}

function addPrimitive(surface: Surface, node: Node, primitive: Primitive): void {
  const positions = positionsOf(node, primitive)
  if (positions.length === 0) return
  const indices = indicesOf(primitive)
  const sets = (surface.skinned ? [0, 1] : []).map((set) => ({
    joints: numbersOf(primitive.getAttribute(`JOINTS_${set}`)),
    weights: numbersOf(primitive.getAttribute(`WEIGHTS_${set}`)),
  }))
  const influences = Array.from({ length: positions.length / 3 }, (_, vertex) => {
    const shares = []
    for (const { joints, weights } of sets)
      for (let at = 4 * vertex; at < 4 * vertex + 4; at++)
        if (weights[at] > 0) shares.push({ bind: joints[at], weight: weights[at] })
    const total = shares.reduce((sum, { weight }) => sum + weight, 0)
    for (const share of shares) share.weight /= total
    return shares.length > 0 ? shares : [{ bind: 0, weight: 1 }]
  })
  for (let instance = 0; instance < countInstances(node); instance++) {
    const first = surface.influences.length
    const matrix = instanceMatrix(node, instance)
    for (const [vertex, shares] of influences.entries()) {
      surface.positions.push(...vec3.transformMat4([], positions.slice(3 * vertex, 3 * vertex + 3), matrix))
      surface.influences.push(shares)
    }
    for (let at = 0; at < indices.length; at += 3)
      surface.triangles.push(indices.slice(at, at + 3).map((vertex) => first + vertex))
  }
}

/** Where a surface's vertices are in the world, given the world matrix of every bone. */
export function skinSurface(
  { binds, positions, midpoints, influences }: Surface,
  matrices: ReadonlyMat4[],
): Float64Array {
  const moves = binds.map(({ bone, matrix }) => mat4.multiply(new Float64Array(16), matrices[bone], matrix))
  const skinned = new Float64Array(3 * influences.length)
  for (let at = 0; at < positions.length; at += 3) {
    for (const { bind, weight } of influences[at / 3]) {
      const m = moves[bind]
      for (let row = 0; row < 3; row++)
        skinned[at + row] +=
          weight *
          (m[row] * positions[at] + m[row + 4] * positions[at + 1] + m[row + 8] * positions[at + 2] + m[row + 12])
    }
  }
  for (const [index, [a, b]] of midpoints.entries())
    for (let row = 0; row < 3; row++)
      skinned[positions.length + 3 * index + row] = (skinned[3 * a + row] + skinned[3 * b + row]) / 2
  return skinned
}

/** One vertex of what `skinSurface` returned. */
export const vertexAt = (vertices: Float64Array, index: number): vec3 => [
  vertices[3 * index],
  vertices[3 * index + 1],
  vertices[3 * index + 2],
]

/** The area of a triangle. */
function areaOf(vertices: Float64Array, corners: number[]): number {
  const [a, b, c] = corners.map((corner) => vertexAt(vertices, corner))
  return vec3.length(vec3.cross(a, vec3.subtract(b, b, a), vec3.subtract(c, c, a))) / 2
}

/** One triangle that can be hit. */
export interface Facet {
  /** An index into the body's `surfaces`. */
  surface: number
  corners: number[]
  /** The bone that moves it most. */
  bone: number
  /** At rest, in the model's own units. */
  area: number
}

/** The corners of some facets, given what `skinSurface` returned for each surface. */
export function* cornersOf(facets: Facet[], verticesOf: (surface: number) => Float64Array): Generator<vec3> {
  for (const { surface, corners } of facets) for (const corner of corners) yield vertexAt(verticesOf(surface), corner)
}

/** A box along the axes. */
export type Bounds = { low: vec3; high: vec3 }

/** The least such box that holds some points. */
export function boundsRound(points: Iterable<vec3>): Bounds {
  const bounds: Bounds = { low: [Infinity, Infinity, Infinity], high: [-Infinity, -Infinity, -Infinity] }
  for (const point of points) {
    vec3.min(bounds.low, bounds.low, point)
    vec3.max(bounds.high, bounds.high, point)
  }
  return bounds
}

/** The total area of some facets. */
export const areaOfAll = (facets: { area: number }[]): number => facets.reduce((sum, { area }) => sum + area, 0)

/** No triangle that spans two bones may hold more than this share of the model. */
const LARGEST_SHARE = 2e-4

/** The bone that moves these vertices most. */
export function heaviestBone({ binds, influences }: Surface, corners: number[]): number {
  const shares = corners.flatMap((corner) => influences[corner])
  const totals = shares.map(({ bind }) => shares.reduce((sum, one) => sum + (one.bind === bind ? one.weight : 0), 0))
  return binds[shares[totals.indexOf(Math.max(...totals))].bind].bone
}

/**
 * Quarters each triangle that spans two bones until it is small, and returns them all with their areas. In a coarse
 * mesh one triangle can reach from the chest to the elbow, and no one bone can stand for it. The new vertices are
 * added to their surfaces.
 */
export function subdivide(surfaces: Surface[], vertices: Float64Array[]): Omit<Facet, 'bone'>[] {
  const whole = surfaces.flatMap(({ triangles }, surface) =>
    triangles.map((corners) => ({ surface, corners, area: areaOf(vertices[surface], corners) })),
  )
  const largest = LARGEST_SHARE * areaOfAll(whole)
  function cut(facet: Omit<Facet, 'bone'>): Omit<Facet, 'bone'>[] {
    const { corners, area } = facet
    const surface = surfaces[facet.surface]
    const isSpanning = area > largest && new Set(corners.map((corner) => heaviestBone(surface, [corner]))).size > 1
    if (!isSpanning) return [facet]
    const middles = corners.map((corner, at) => addMidpoint(surface, corner, corners[(at + 1) % 3]))
    const quarters = [middles, ...corners.map((corner, at) => [corner, middles[at], middles[(at + 2) % 3]])]
    return quarters.flatMap((quarter) => cut({ ...facet, corners: quarter, area: area / 4 }))
  }
  return whole.flatMap(cut)
}

function addMidpoint({ midpoints, influences }: Surface, a: number, b: number): number {
  midpoints.push([a, b])
  const shares = new Map<number, number>()
  for (const { bind, weight } of [...influences[a], ...influences[b]])
    shares.set(bind, (shares.get(bind) ?? 0) + weight / 2)
  return influences.push([...shares].map(([bind, weight]) => ({ bind, weight }))) - 1
}
