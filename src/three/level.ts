import { type BatchedMesh, type InstancedMesh, type Material, Matrix4, type Mesh, type Object3D, Vector3 } from 'three'
import { rewindError } from '../check.ts'
import { type LevelMesh, type LevelOptions, levelOf, type SourceMesh } from '../walls/level.ts'

/**
 * The list for `createWalls`, from a level that three has loaded. It is the list that `readLevel` gives for the same
 * file and options. Invisible meshes count, and skinned ones do not.
 */
export function levelFromScene(scene: Object3D, options: LevelOptions = {}): LevelMesh[] {
  if (!scene?.isObject3D) throw rewindError('levelFromScene needs an Object3D, such as the "scene" of a loaded glTF.')
  scene.updateWorldMatrix(true, true)
  const sources: SourceMesh[] = []
  scene.traverse((object) => {
    if ((object as BatchedMesh).isBatchedMesh)
      throw rewindError('levelFromScene cannot read a BatchedMesh; call it on the meshes before you batch them.')
    if ((object as Mesh).isMesh && !('isSkinnedMesh' in object)) sources.push(...sourcesOf(object as Mesh, scene))
  })
  return levelOf(sources, options)
}

function sourcesOf(mesh: Mesh, scene: Object3D): SourceMesh[] {
  const { geometry, material: materials } = mesh
  const { index, drawRange, attributes } = geometry
  const vertexCount = attributes.position?.count ?? 0
  const groups = Array.isArray(materials) ? geometry.groups : [{ start: 0, count: Infinity, materialIndex: 0 }]
  const copies = (mesh as InstancedMesh).isInstancedMesh ? (mesh as InstancedMesh).count : 1
  return groups.map(({ start, count, materialIndex = 0 }) => {
    const material: (Material & { transmission?: number }) | undefined = [materials].flat()[materialIndex]
    const from = Math.max(start, drawRange.start)
    const to = Math.min(start + count, drawRange.start + drawRange.count, index?.count ?? vertexCount)
    const triangles = Math.max(0, Math.floor((to - from) / 3))
    return {
      names: namesOf(mesh, scene),
      material: material?.name ?? '',
      isTransparent: !!material && (material.transparent || material.alphaTest > 0 || !!material.transmission),
      triangleCount: triangles * copies,
      *read() {
        const positions = new Float64Array(9 * triangles)
        const vertex = new Vector3()
        for (let corner = 0; corner < 3 * triangles; corner++)
          mesh.getVertexPosition(index?.getX(from + corner) ?? from + corner, vertex).toArray(positions, 3 * corner)
        for (let copy = 0; copy < copies; copy++) yield { positions, matrix: matrixOf(mesh, copy).elements }
      },
    }
  })
}

function matrixOf(mesh: Mesh, copy: number): Matrix4 {
  const matrix = new Matrix4()
  if ((mesh as InstancedMesh).isInstancedMesh) (mesh as InstancedMesh).getMatrixAt(copy, matrix)
  return matrix.premultiply(mesh.matrixWorld)
}

/** The names that a file gives an object and those above it. three's loader keeps them in `userData`. */
function namesOf(object: Object3D, scene: Object3D): string[] {
  const { name } = object.userData
  if (object === scene || !object.parent) return [name ?? ('isMesh' in object ? object.name : '')]
  // The loader makes a group of a mesh that has several materials, and invents names for the parts.
  const isPart = name === undefined && object.parent.userData.name !== undefined && object.parent.type === 'Group'
  return [name ?? (isPart ? '' : object.name), ...namesOf(object.parent, scene)].map(String)
}
