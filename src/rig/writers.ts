import { mat3, quat, vec3 } from 'gl-matrix'
import { rewindError } from '../check.ts'
import { blankQuat, blankVec3 } from '../geometry/vector.ts'
import { aliasesInScene } from './aliases.ts'
import { BONE_STRIDE, type PoseWriter } from './format.ts'

// Every writer reads what it was given afresh on each call, so the game may replace the arrays in it as it grows.

/** A component with one array, indexed by entity, for each of `Keys`. */
export type Columns<Keys extends string> = { readonly [Key in Keys]: ArrayLike<number> }

function needColumns(writer: string, component: object | undefined, keys: readonly string[]): void {
  const missing = keys.find((key) => !(key in Object(component)))
  if (missing === undefined) return
  throw rewindError(`${writer} found no column "${missing}". Give it a component with the columns ${keys.join(', ')}.`)
}

/** Poses one bone from the columns `x, y, z` of one component and, if it turns, `x, y, z, w` of another. */
export function poseFromColumns(
  position: Columns<'x' | 'y' | 'z'>,
  rotation?: Columns<'x' | 'y' | 'z' | 'w'>,
): PoseWriter
/** Poses one bone from seven columns of one component: three of position, then four of a quaternion. */
export function poseFromColumns<const Key extends string>(
  transform: Columns<NoInfer<Key>>,
  keys: readonly [Key, Key, Key, Key, Key, Key, Key],
): PoseWriter
export function poseFromColumns(first: Columns<string>, second?: Columns<string> | readonly string[]): PoseWriter {
  if (Array.isArray(second)) {
    if (second.length !== BONE_STRIDE)
      throw rewindError(`poseFromColumns got ${second.length} column names. Give seven.`)
    needColumns('poseFromColumns', first, second)
    return (eid, out) => {
      for (let index = 0; index < BONE_STRIDE; index++) out[index] = first[second[index]][eid]
    }
  }
  const rotation = second as Columns<string> | undefined
  needColumns('poseFromColumns', first, ['x', 'y', 'z'])
  if (rotation) needColumns('poseFromColumns', rotation, ['x', 'y', 'z', 'w'])
  return (eid, out) => {
    out[0] = first.x[eid]
    out[1] = first.y[eid]
    out[2] = first.z[eid]
    out[3] = rotation ? rotation.x[eid] : 0
    out[4] = rotation ? rotation.y[eid] : 0
    out[5] = rotation ? rotation.z[eid] : 0
    out[6] = rotation ? rotation.w[eid] : 1
  }
}

/** Poses one bone from `positions[eid]`, three numbers, and if it turns `rotations[eid]`, a quaternion. */
export function poseFromVectors(
  positions: ArrayLike<ArrayLike<number>>,
  rotations?: ArrayLike<ArrayLike<number>>,
): PoseWriter {
  const still = [0, 0, 0, 1]
  return (eid, out) => {
    const position = positions[eid]
    const rotation = rotations ? rotations[eid] : still
    for (let index = 0; index < 3; index++) out[index] = position[index]
    for (let index = 0; index < 4; index++) out[3 + index] = rotation[index]
  }
}

/** Poses one bone in the plane z = 0. `radiansOf` gives its angle, from the x axis towards the y axis. */
export function poseFrom2D(position: Columns<'x' | 'y'>, radiansOf?: (eid: number) => number): PoseWriter {
  needColumns('poseFrom2D', position, ['x', 'y'])
  return (eid, out) => {
    const half = radiansOf ? radiansOf(eid) / 2 : 0
    out[0] = position.x[eid]
    out[1] = position.y[eid]
    out[2] = out[3] = out[4] = 0
    out[5] = Math.sin(half)
    out[6] = Math.cos(half)
  }
}

const axes = [...blankVec3(), ...blankVec3(), ...blankVec3()]
const column = blankVec3()
const rotation = blankQuat()

/** Writes a column-major 4×4 matrix as the bone at `at`, without its scale or mirroring. */
function writeMatrix(out: Float32Array, at: number, matrix: ArrayLike<number>): void {
  for (let axis = 0; axis < 3; axis++) {
    vec3.normalize(column, vec3.set(column, matrix[axis * 4], matrix[axis * 4 + 1], matrix[axis * 4 + 2]))
    for (let row = 0; row < 3; row++) axes[axis * 3 + row] = column[row]
    out[at + axis] = matrix[12 + axis]
  }
  if (mat3.determinant(axes) < 0) for (let row = 0; row < 3; row++) axes[row] *= -1
  out.set(quat.fromMat3(rotation, axes), at + 3)
}

/** Poses one bone from a world matrix: 16 numbers, column by column, or three's `Matrix4`. Scale is left out. */
export function poseFromMatrices(
  matrixOf: (eid: number) => ArrayLike<number> | { elements: ArrayLike<number> },
): PoseWriter {
  return (eid, out) => {
    const matrix = matrixOf(eid)
    writeMatrix(out, 0, 'elements' in matrix ? matrix.elements : matrix)
  }
}

/** Poses many bones, for games in which each bone is an entity. `nodesOf` lists them in the rig's order. */
export function poseFromNodes(nodesOf: (eid: number) => ArrayLike<number>, writeNode: PoseWriter): PoseWriter {
  const bone = new Float32Array(BONE_STRIDE)
  return (eid, out) => {
    const nodes = nodesOf(eid)
    if (nodes.length * BONE_STRIDE !== out.length) {
      throw rewindError(
        `poseFromNodes got ${nodes.length} nodes. Give one for each of the ${out.length / BONE_STRIDE} bones.`,
      )
    }
    for (let index = 0; index < nodes.length; index++) {
      writeNode(nodes[index], bone)
      out.set(bone, index * BONE_STRIDE)
    }
  }
}

/** The part of three's `Object3D` that posing reads. */
export interface SceneNode {
  name: string
  isBone?: boolean
  userData: { name?: unknown }
  parent: SceneNode | null
  children: SceneNode[]
  matrixWorld: { elements: ArrayLike<number> }
  updateWorldMatrix(updateParents: boolean, updateChildren: boolean): void
}

const isWithin = (node: SceneNode | null, root: SceneNode): boolean =>
  node === root || (node !== null && isWithin(node.parent, root))

const depthFirst = (node: SceneNode): SceneNode[] => [node, ...node.children.flatMap(depthFirst)]

function findBones(root: SceneNode, names: readonly string[]): SceneNode[] {
  const nodes = [root]
  for (const node of nodes) nodes.push(...node.children)
  const ordered = depthFirst(root)
  const aliases = aliasesInScene(ordered)
  return names.map((name) => {
    // three's glTF loader renames nodes, and keeps the file's own name in userData.
    const named = nodes.filter((node) => node.name === name || node.userData.name === name)
    const found = named.find((node) => node.isBone) ?? named[0] ?? ordered[aliases.indexOf(name)]
    if (found) return found
    throw rewindError(`poseFromObject3D found no bone named ${JSON.stringify(name)}. Use the rig made for this model.`)
  })
}

/** Poses from three's `Object3D`: its descendants with the names in `bones`, or else the object itself as one bone. */
export function poseFromObject3D(objectOf: (eid: number) => SceneNode, bones?: readonly string[]): PoseWriter {
  const skeletons = new WeakMap<SceneNode, SceneNode[]>()
  return (eid, out) => {
    const root = objectOf(eid)
    let nodes = skeletons.get(root)
    // The game may have swapped the model under the same root.
    if (!nodes || !isWithin(nodes[0], root)) {
      nodes = bones ? findBones(root, bones) : [root]
      skeletons.set(root, nodes)
    }
    root.updateWorldMatrix(true, bones !== undefined)
    for (let index = 0; index < nodes.length; index++)
      writeMatrix(out, index * BONE_STRIDE, nodes[index].matrixWorld.elements)
  }
}
