// Rewrites a model's JSON into the part of glTF that shapes and moves things, before the library reads it.
import type { GLTF } from '@gltf-transform/core'

/** The extensions that other files ask about. */
export const DRACO = 'KHR_draco_mesh_compression'
export const INSTANCING = 'EXT_mesh_gpu_instancing'

const MESHOPT = 'EXT_meshopt_compression'
/** The same layout as `MESHOPT` with a newer stream, which the decoder knows by its header. */
const NEWER_MESHOPT = 'KHR_meshopt_compression'
const POINTER = 'KHR_animation_pointer'

/** Drops images, cameras and all else that is only looks. Of a material, it keeps the name and whether it is opaque. */
export function shapesAndMotionOf(json: GLTF.IGLTF | null): GLTF.IGLTF {
  if (!json?.asset) throw new Error('it is JSON, but not glTF')
  const renamed = (names: string[] = []): string[] => names.map((name) => (name === NEWER_MESHOPT ? MESHOPT : name))
  for (const { extensions } of [...(json.buffers ?? []), ...(json.bufferViews ?? [])])
    if (extensions?.[NEWER_MESHOPT]) extensions[MESHOPT] = extensions[NEWER_MESHOPT]
  for (const { channels = [] } of json.animations ?? []) for (const { target } of channels) followPointer(target)
  return {
    ...json,
    extensionsUsed: [DRACO, MESHOPT, INSTANCING].filter((name) => renamed(json.extensionsUsed).includes(name)),
    extensionsRequired: renamed(json.extensionsRequired).filter((name) => name !== POINTER && !isForLooks(name)),
    materials: json.materials?.map(plainMaterial),
    textures: [],
    images: [],
    cameras: [],
  }
}

const isForLooks = (extension: string): boolean => /_(materials|texture|lights)_/.test(extension)

/** A pointer to a node's transform becomes an ordinary channel. Any other, such as one to a colour, moves no node. */
function followPointer(target: GLTF.IAnimationChannelTarget): void {
  const { pointer = '' } = (target.extensions?.[POINTER] ?? {}) as { pointer?: string }
  const [, node, path] = /^\/nodes\/(\d+)\/(translation|rotation|scale|weights)$/.exec(pointer) ?? []
  if (node) Object.assign(target, { node: Number(node), path })
}

function plainMaterial({ name, alphaMode, extensions }: GLTF.IMaterial): GLTF.IMaterial {
  const { transmissionFactor } = (extensions?.KHR_materials_transmission ?? {}) as { transmissionFactor?: number }
  return { name, alphaMode: transmissionFactor ? 'BLEND' : alphaMode }
}
