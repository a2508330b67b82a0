// The nodes and triangles of a document, as characters and levels both read them.
import { type Accessor, type Document, type Node, Primitive } from '@gltf-transform/core'
import type { InstancedMesh } from '@gltf-transform/extensions'
import { mat4, type ReadonlyMat4 } from 'gl-matrix'
import { INSTANCING } from './extensions.ts'

/** The nodes of the scene that a viewer would show, each parent before its children. */
export function nodesOf(document: Document): Node[] {
  const root = document.getRoot()
  const scene = root.getDefaultScene() ?? root.listScenes().at(0)
  const tops = scene?.listChildren() ?? root.listNodes().filter((node) => !node.getParentNode())
  const nodes: Node[] = []
  for (const top of tops) top.traverse((node) => nodes.push(node))
  return nodes
}

/** An accessor's elements, end to end, with any quantisation undone. */
export function numbersOf(accessor: Accessor | null): number[] {
  const numbers: number[] = []
  const element: number[] = []
  for (let index = 0; accessor && index < accessor.getCount(); index++)
    for (const part of accessor.getElement(index, element)) numbers.push(part)
  return numbers
}

/** The vertices of one of a node's primitives, with the morphs that the node has at rest. */
export function positionsOf(node: Node, primitive: Primitive): number[] {
  const morphs = node.getWeights().length > 0 ? node.getWeights() : (node.getMesh()?.getWeights() ?? [])
  const positions = numbersOf(primitive.getAttribute('POSITION'))
  for (const [index, target] of primitive.listTargets().entries()) {
    if (!morphs[index]) continue
    for (const [at, shift] of numbersOf(target.getAttribute('POSITION')).entries())
      positions[at] += morphs[index] * shift
  }
  return positions
}

const { TRIANGLES, TRIANGLE_STRIP, TRIANGLE_FAN } = Primitive.Mode

/** How many triangles a primitive has. Points and lines have none. */
export function countTriangles(primitive: Primitive): number {
  const mode = primitive.getMode()
  const corners = (primitive.getIndices() ?? primitive.getAttribute('POSITION'))?.getCount() ?? 0
  if (mode === TRIANGLES) return Math.floor(corners / 3)
  return mode === TRIANGLE_STRIP || mode === TRIANGLE_FAN ? Math.max(0, corners - 2) : 0
}

/** Three vertices for each of a primitive's triangles, counter-clockwise. */
export function indicesOf(primitive: Primitive): number[] {
  const mode = primitive.getMode()
  const listed = primitive.getIndices()?.getArray()
  return Array.from({ length: 3 * countTriangles(primitive) }, (_, at) => {
    const corner = at % 3
    const triangle = (at - corner) / 3
    let place = at
    if (mode === TRIANGLE_FAN) place = corner === 0 ? 0 : triangle + corner
    // Every second triangle of a strip is listed clockwise.
    if (mode === TRIANGLE_STRIP) place = triangle + (triangle % 2 === 0 ? corner : 2 - corner)
    return listed ? listed[place] : place
  })
}

/** How many times a node's mesh is drawn: once, unless it has GPU instances. */
export const countInstances = (node: Node): number =>
  node.getExtension<InstancedMesh>(INSTANCING)?.listAttributes()[0]?.getCount() ?? 1

/** Where one of those is drawn, in the node's frame. */
export function instanceMatrix(node: Node, index: number): ReadonlyMat4 {
  const instances = node.getExtension<InstancedMesh>(INSTANCING)
  const read = (semantic: string, otherwise: number[]): number[] =>
    instances?.getAttribute(semantic)?.getElement(index, []) ?? otherwise
  return mat4.fromRotationTranslationScale(
    new Float64Array(16),
    read('ROTATION', [0, 0, 0, 1]),
    read('TRANSLATION', [0, 0, 0]),
    read('SCALE', [1, 1, 1]),
  )
}
