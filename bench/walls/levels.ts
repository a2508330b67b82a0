import type { Vec3, WallBox, WallMesh } from 'bitecs-rewind'
import {
  BoxGeometry,
  type BufferGeometry,
  CylinderGeometry,
  IcosahedronGeometry,
  MathUtils,
  PlaneGeometry,
  Quaternion,
  Vector3,
} from 'three'

/** A seeded random number. */
export const between = (low: number, high: number): number => MathUtils.lerp(low, high, MathUtils.seededRandom())

const meshOf = (geometry: BufferGeometry, material: string): WallMesh => ({
  positions: geometry.attributes.position.array,
  indices: geometry.index?.array,
  material,
})

/** A floor, with a wall or a crate to each 60 m² of it. */
export function scatter(count: number): WallBox[] {
  const reach = Math.sqrt(60 * count) / 2
  const standing = Array.from({ length: count - 1 }, (_, index): WallBox => {
    const halfExtents: Vec3 = index % 3 === 0 ? [0.6, 0.6, 0.6] : [between(1, 5), between(1, 2.5), 0.2]
    const rotation = new Quaternion().setFromAxisAngle(new Vector3(0, 1, 0), between(0, Math.PI)).toArray()
    return { center: [between(-reach, reach), halfExtents[1], between(-reach, reach)], halfExtents, rotation }
  })
  return [{ center: [0, -0.5, 0], halfExtents: [reach, 0.5, reach] }, ...standing]
}

/** Hills 256 m across, as one open sheet of 131,072 triangles. */
export function terrain(): WallMesh[] {
  const ground = new PlaneGeometry(256, 256, 256, 256).rotateX(-Math.PI / 2)
  const { position } = ground.attributes
  for (let vertex = 0; vertex < position.count; vertex++) {
    const [x, z] = [position.getX(vertex), position.getZ(vertex)]
    const hills = 8 * Math.sin(x / 23) * Math.cos(z / 19) + 2 * Math.sin(x / 5 + z / 7)
    position.setY(vertex, hills + between(0, 0.2))
  }
  return [meshOf(ground, 'earth')]
}

/**
 * A town as untidy as a real level. Its ground is two huge triangles, its walls overlap at the corners and sink into
 * the ground, its roofs and fences are single faces, its pipes have no ends, and its rocks have many small triangles.
 */
export function town(houses: number): WallMesh[] {
  const reach = 8 * Math.sqrt(houses)
  const meshes = [meshOf(new PlaneGeometry(2 * reach, 2 * reach).rotateX(-Math.PI / 2), 'earth')]
  for (let house = 0; house < houses; house++) {
    const [x, z, yaw] = [between(-reach, reach), between(-reach, reach), between(0, Math.PI)]
    const add = (geometry: BufferGeometry, material: string): number =>
      meshes.push(meshOf(geometry.rotateY(yaw).translate(x, 0, z), material))
    for (let side = 0; side < 4; side++) {
      const turned = (geometry: BufferGeometry): BufferGeometry => geometry.rotateY((side * Math.PI) / 2)
      for (const end of [-1, 1]) add(turned(new BoxGeometry(3.6, 4, 0.3).translate(end * 2.4, 1.8, 4)), 'brick')
      add(turned(new BoxGeometry(1.6, 0.3, 0.4).translate(0, 2.2, 4)), 'wood')
    }
    for (let step = 0; step < 12; step++) add(new BoxGeometry(1, 0.4, 0.4).translate(2, step / 4, step / 3 - 2), 'wood')
    add(new PlaneGeometry(9, 9).rotateX(-1.4).translate(0, 4, 0), 'tin')
    add(new PlaneGeometry(8, 2).translate(0, 1, 7), 'wood')
    add(new CylinderGeometry(0.2, 0.2, 6, 16, 1, true).rotateZ(0.7).translate(-2, 2, 0), 'tin')
    add(new IcosahedronGeometry(between(0.5, 1.5), 2).translate(6, 0.3, 2), 'stone')
  }
  return meshes
}
