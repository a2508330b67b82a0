import { createWalls, type Vec3, type WallBox } from 'bitecs-rewind'
import { BoxGeometry, FrontSide, MathUtils, Quaternion, Ray, Vector3 } from 'three'
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js'
import { MeshBVH, SAH } from 'three-mesh-bvh'
import { printTable, race, timed, versus } from '../harness.ts'

const RAYS = 1000
const between = (low: number, high: number): number => MathUtils.lerp(low, high, MathUtils.seededRandom())

/** A floor, with a wall or a crate to each 60 m² of it. */
function scatter(count: number, reach: number): WallBox[] {
  const standing = Array.from({ length: count - 1 }, (_, index): WallBox => {
    const halfExtents: Vec3 = index % 3 === 0 ? [0.6, 0.6, 0.6] : [between(1, 5), between(1, 2.5), 0.2]
    const rotation = new Quaternion().setFromAxisAngle(new Vector3(0, 1, 0), between(0, Math.PI)).toArray()
    return { center: [between(-reach, reach), halfExtents[1], between(-reach, reach)], halfExtents, rotation }
  })
  return [{ center: [0, -0.5, 0], halfExtents: [reach, 0.5, reach] }, ...standing]
}

const meshOf = ({ center, halfExtents: [x, y, z], rotation = [0, 0, 0, 1] }: WallBox): BoxGeometry =>
  new BoxGeometry(2 * x, 2 * y, 2 * z).applyQuaternion(new Quaternion(...rotation)).translate(...center)

MathUtils.seededRandom(1)
printTable('A ray of 200 m from eye height to the first wall, in µs (and how many times as long as the library)', [
  ['Boxes', 'createWalls', 'three-mesh-bvh, raycastFirst with its best tree'],
  ...[15, 150, 1500, 15_000].map((count) => {
    const reach = Math.sqrt(60 * count) / 2
    const boxes = scatter(count, reach)
    const { occluder } = createWalls(boxes)
    const bvh = new MeshBVH(mergeGeometries(boxes.map(meshOf)), { strategy: SAH })
    const rays = Array.from({ length: 2 * RAYS }, () => {
      const origin = new Vector3(between(-reach, reach), 1.6, between(-reach, reach))
      const direction = new Vector3().setFromCylindricalCoords(1, between(0, 7), between(-0.1, 0.1)).normalize()
      return { ray: new Ray(origin, direction), origin: origin.toArray(), direction: direction.toArray() }
    })
      // A mesh has no inside, so the two would disagree on a ray that starts in a box.
      .filter(({ origin, direction }) => occluder(origin, direction, 200)?.distance !== 0)
      .slice(0, RAYS)
    for (const { ray, origin, direction } of rays) {
      const gap =
        (occluder(origin, direction, 200)?.distance ?? 200) -
        (bvh.raycastFirst(ray, FrontSide, 0, 200)?.distance ?? 200)
      if (Math.abs(gap) > 0.01) throw new Error(`The two disagree by ${gap} m among ${count} boxes.`)
    }
    const { library, mesh } = race({
      library: timed(RAYS, () => {
        for (const { origin, direction } of rays) occluder(origin, direction, 200)
      }),
      mesh: timed(RAYS, () => {
        for (const { ray } of rays) bvh.raycastFirst(ray, FrontSide, 0, 200)
      }),
    })
    return [count, library, versus(library, mesh)]
  }),
])
