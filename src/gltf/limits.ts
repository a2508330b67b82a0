// A glTF file states its own sizes, and a few bytes can claim gigabytes. Each check here runs before the memory that
// it guards is taken.
import { getHeapStatistics } from 'node:v8'
import { Accessor, type Document, GLB_BUFFER, type GLTF, type JSONDocument, type Node } from '@gltf-transform/core'
import { rewindError } from '../check.ts'
import { countOf } from '../json.ts'
import { countInstances, countTriangles } from './meshes.ts'

/** The most bytes of a model: on disk, and again once it is unpacked. */
export const MAX_MODEL_BYTES = 1000e6
/** The most nodes of a character. */
export const MAX_NODES = 10_000
const MAX_DEPTH = 500
/** Far more than a game draws for one character. */
const MAX_TRIANGLES = 2_000_000
const MAX_KEY_NUMBERS = 50_000_000

/** What each thing takes of the heap once it is read, rounded up from measurements. */
const HEAP_BYTES = { object: 2000, value: 200, keyNumber: 24, vertex: 400, triangle: 500, joint: 300 }
/** The rest is left for the program, and for the garbage collector to work in. */
const HEAP_SHARE = 0.6

function checkLimit(count: number, limit: number, things: string): void {
  if (count > limit) throw rewindError(`the model has more than ${limit} ${things}; use a simplified copy of it.`)
}

/** Node cannot recover from a full heap, so a model within the limits is still refused if this process is too small. */
function checkHeap(bytes: number): void {
  const needed = bytes / HEAP_SHARE
  if (needed <= getHeapStatistics().heap_size_limit) return
  const option = `--max-old-space-size=${Math.ceil(needed / 2 ** 20)}`
  throw rewindError(`the model needs more memory than Node has; use a simplified copy, or run Node with ${option}.`)
}

/** Checks a model's JSON before it is parsed, and returns the bytes of heap that its objects will take. */
export function checkJsonBytes(json: Buffer): number {
  checkHeap(2 * json.length)
  const text = json.toString('latin1')
  const bytes = 2 * text.length + HEAP_BYTES.object * countOf(text, '{') + HEAP_BYTES.value * countOf(text, ',[')
  checkHeap(bytes)
  return bytes
}

/** A size that the file states. One that is negative or no number could hide another in a sum. */
function stated(size: unknown): number {
  if (Number.isInteger(size) && (size as number) >= 0) return size as number
  throw new RangeError('a count or a length is not a whole number')
}

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0)

/** Checks what a model says that it holds, before any of it is unpacked. */
export function checkStatedSizes(file: JSONDocument, maxNodes: number): void {
  const { nodes = [], accessors = [], bufferViews = [], meshes = [] } = file.json
  checkLimit(nodes.length, maxNodes, 'nodes')
  checkObjects(file.json)
  checkNesting(nodes)
  const plain = accessors.map(
    ({ count, sparse, type, componentType }) =>
      (stated(count) + stated(sparse?.count ?? 0)) *
      Accessor.getElementSize(type) *
      Accessor.getComponentSize(componentType),
  )
  const meshopt = bufferViews
    .flatMap(({ extensions }) => (extensions?.EXT_meshopt_compression as MeshoptView | undefined) ?? [])
    .map(({ count, byteStride }) => stated(count) * stated(byteStride))
  const draco = meshes
    .flatMap(({ primitives = [] }) => primitives)
    .flatMap(({ extensions }) => (extensions?.KHR_draco_mesh_compression as DracoPrimitive | undefined) ?? [])
    .map(({ bufferView }) => dracoCounts(file, bufferViews[bufferView]))
  checkLimit(sum(draco.map(({ triangles }) => triangles)), MAX_TRIANGLES, 'triangles')
  checkLimit(sum(draco.map(({ vertices }) => vertices)), 3 * MAX_TRIANGLES, 'vertices')
  checkLimit((sum(plain) + sum(meshopt)) / 1e6, MAX_MODEL_BYTES / 1e6, 'MB of unpacked data')
}

type MeshoptView = { count: unknown; byteStride: unknown }
type DracoPrimitive = { bufferView: number }

/**
 * gltf-transform makes an object for each item of these lists, whatever the item is. The estimate of memory counted
 * only the objects in the text, so any other kind of item is refused.
 */
function checkObjects({ scenes = [], buffers = [], meshes = [], animations = [] }: GLTF.IGLTF): void {
  const primitives = meshes.flatMap((mesh) => mesh.primitives ?? [])
  const lists: unknown[][] = [scenes, buffers, meshes, animations, primitives]
  for (const { targets = [] } of primitives) lists.push(targets)
  for (const { samplers = [] } of animations) lists.push(samplers)
  if (!lists.every((list) => list.every((item) => item?.constructor === Object)))
    throw new TypeError('a list of objects holds something else')
}

function checkNesting(nodes: GLTF.INode[]): void {
  const parents = new Map<unknown, number>()
  for (const [index, { children = [] }] of nodes.entries())
    for (const child of children) parents.set(stated(child), index)
  for (const node of nodes.keys()) {
    let depth = 0
    for (let at = parents.get(node); at !== undefined; at = parents.get(at))
      checkLimit(++depth, MAX_DEPTH, 'nodes inside one another, or a node inside itself')
  }
}

/** Offsets in a Draco stream, and the values of interest there. */
const DRACO = { method: 8, highFlags: 10, body: 11, edgebreaker: 1, hasMetadata: 0x80 }

/** Draco unpacks as much as its own header says, whatever the accessors claim. */
function dracoCounts(
  { json, resources }: JSONDocument,
  view: GLTF.IBufferView,
): { triangles: number; vertices: number } {
  const bytes = resources[json.buffers?.[view.buffer].uri ?? GLB_BUFFER].subarray(view.byteOffset)
  let at = DRACO.body
  function varint(): number {
    let value = 0
    for (let scale = 1; scale < 2 ** 35; scale *= 128) {
      value += (bytes[at] & 127) * scale
      if (bytes[at++] < 128) return value
    }
    throw new RangeError('a Draco header is broken')
  }
  function skipText(): void {
    const length = varint()
    at += length
  }
  function skipMetadata(): void {
    for (let texts = 2 * varint(); texts > 0; texts--) skipText()
    for (let children = varint(); children > 0; children--) {
      skipText()
      skipMetadata()
    }
  }
  if (bytes[DRACO.highFlags] & DRACO.hasMetadata) {
    for (let attributes = varint(); attributes > 0; attributes--) {
      varint()
      skipMetadata()
    }
    skipMetadata()
  }
  if (bytes[DRACO.method] !== DRACO.edgebreaker) return { triangles: varint(), vertices: varint() }
  at++ // the kind of traversal
  return { vertices: varint(), triangles: varint() }
}

const lengthOf = (accessor: Accessor | null | undefined): number => accessor?.getArray()?.length ?? 0

/** Checks the keys of the clips, counting those that channels share once for each. `taken` is the heap used so far. */
export function checkKeys(document: Document, taken: number): void {
  const samplers = document
    .getRoot()
    .listAnimations()
    .flatMap((animation) => animation.listChannels().map((channel) => channel.getSampler()))
  const numbers = sum(samplers.map((sampler) => lengthOf(sampler?.getInput()) + lengthOf(sampler?.getOutput())))
  checkLimit(numbers, MAX_KEY_NUMBERS, 'numbers in its clips')
  checkHeap(taken + HEAP_BYTES.keyNumber * numbers)
}

/** Checks the meshes of these nodes, counting one that nodes share once for each. */
export function checkMeshes(nodes: Node[]): void {
  let [triangles, vertices, bytes] = [0, 0, getHeapStatistics().used_heap_size * HEAP_SHARE]
  for (const node of nodes) {
    bytes += HEAP_BYTES.joint * (node.getSkin()?.listJoints().length ?? 0)
    for (const primitive of node.getMesh()?.listPrimitives() ?? []) {
      const attributes = [primitive, ...primitive.listTargets()].flatMap((owner) => owner.listAttributes())
      triangles += countInstances(node) * countTriangles(primitive)
      vertices += countInstances(node) * attributes.reduce((most, attribute) => Math.max(most, attribute.getCount()), 0)
      bytes += HEAP_BYTES.value * (1 + attributes.length)
    }
    checkLimit(triangles, MAX_TRIANGLES, 'triangles')
    checkLimit(vertices, 3 * MAX_TRIANGLES, 'vertices')
    checkHeap(bytes + HEAP_BYTES.triangle * triangles + HEAP_BYTES.vertex * vertices)
  }
}
