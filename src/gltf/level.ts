import type { Node, Primitive } from '@gltf-transform/core'
import { mat4 } from 'gl-matrix'
import { check } from '../check.ts'
import { type LevelMesh, type LevelOptions, levelOf, type SourceMesh } from '../walls/level.ts'
import { type GltfSource, gltfSource, readDocument } from './document.ts'
import { countInstances, countTriangles, indicesOf, instanceMatrix, nodesOf, positionsOf } from './meshes.ts'

/** A level has a node for every brick and crate, and so many more than a character. */
const MAX_LEVEL_NODES = 100_000

/** Reads a glTF level, and gives the list for `createWalls`. Skinned meshes are left out. */
export async function readLevel(file: GltfSource, options: LevelOptions = {}): Promise<LevelMesh[]> {
  const document = await readDocument(check('the level', gltfSource, file), MAX_LEVEL_NODES)
  const sources = nodesOf(document)
    .filter((node) => !node.getSkin())
    .flatMap((node) => (node.getMesh()?.listPrimitives() ?? []).map((primitive) => sourceOf(node, primitive)))
  return levelOf(sources, options)
}

function sourceOf(node: Node, primitive: Primitive): SourceMesh {
  const material = primitive.getMaterial()
  const names: string[] = []
  for (let at: Node | null = node; at; at = at.getParentNode())
    names.push(at.getName() || at.getMesh()?.getName() || '')
  return {
    names,
    material: material?.getName() ?? '',
    isTransparent: !!material && material.getAlphaMode() !== 'OPAQUE',
    triangleCount: countTriangles(primitive) * countInstances(node),
    *read() {
      const positions = positionsOf(node, primitive)
      const indices = indicesOf(primitive)
      const world = node.getWorldMatrix()
      for (let index = 0; index < countInstances(node); index++)
        yield { positions, indices, matrix: mat4.multiply(new Float64Array(16), world, instanceMatrix(node, index)) }
    },
  }
}
