// Races a ray of `createWalls` against three-mesh-bvh. `--level FILE` measures a glTF level of your own instead.
import { basename } from 'node:path'
import { parseArgs } from 'node:util'
import { createWalls, type WallBox, type WallMesh } from 'bitecs-rewind'
import { readLevel } from 'bitecs-rewind/gltf'
import {
  Box3,
  BoxGeometry,
  BufferAttribute,
  BufferGeometry,
  DoubleSide,
  MathUtils,
  Quaternion,
  Ray,
  Vector3,
} from 'three'
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js'
import { MeshBVH, SAH } from 'three-mesh-bvh'
import { type Contender, printTable, race, versus } from '../harness.ts'
import { between, scatter, terrain, town } from './levels.ts'

const RAYS = 2000
const RANGE = 200
const EYE_HEIGHT = 1.6

function geometryOf(shape: WallBox | WallMesh): BufferGeometry {
  if ('positions' in shape) {
    const positions = new BufferAttribute(Float32Array.from(shape.positions), 3)
    const geometry = new BufferGeometry().setAttribute('position', positions)
    return geometry.setIndex(Array.from(shape.indices ?? Array(positions.count).keys()))
  }
  const { center, halfExtents, rotation = [0, 0, 0, 1] } = shape
  const box = new BoxGeometry(...halfExtents.map((half) => 2 * half)).deleteAttribute('normal').deleteAttribute('uv')
  return box.applyQuaternion(new Quaternion(...rotation)).translate(...center)
}

/** A nearly level ray from the eye of someone who stands on a floor, indoors or out. */
function aim(bvh: MeshBVH): Ray {
  const { min, max } = bvh.getBoundingBox(new Box3())
  for (;;) {
    const place = new Vector3(between(min.x, max.x), between(min.y, max.y + EYE_HEIGHT), between(min.z, max.z))
    const floor = bvh.raycastFirst(new Ray(place, new Vector3(0, -1, 0)), DoubleSide)
    if (!(floor?.face && floor.face.normal.y > 0.7)) continue
    const direction = new Vector3().setFromCylindricalCoords(1, between(0, 2 * Math.PI), between(-0.2, 0.1))
    return new Ray(floor.point.setY(floor.point.y + EYE_HEIGHT), direction.normalize())
  }
}

/** Processor time, so that a busy machine does not count against either side. */
function cpuMs(): number {
  const { user, system } = process.cpuUsage()
  return (user + system) / 1000
}

const timed =
  (operations: number, run: () => void): Contender =>
  () => {
    const start = cpuMs()
    run()
    return (cpuMs() - start) / operations
  }

function measure(name: string, list: (WallBox | WallMesh)[]): (string | number)[] {
  const start = cpuMs()
  const { occluder } = createWalls(list)
  const buildMs = cpuMs() - start
  const geometry = mergeGeometries(list.map(geometryOf))
  const bvh = new MeshBVH(geometry, { strategy: SAH })
  const rays = Array.from({ length: 2 * RAYS }, () => aim(bvh))
    .map((ray) => ({ ray, origin: ray.origin.toArray(), direction: ray.direction.toArray() }))
    // three-mesh-bvh knows no insides, so the two would disagree on a ray that starts in a box.
    .filter(({ origin, direction }) => occluder(origin, direction, RANGE)?.distance !== 0)
    .slice(0, RAYS)
  let hits = 0
  for (const { ray, origin, direction } of rays) {
    const distance = occluder(origin, direction, RANGE)?.distance ?? RANGE
    const gap = distance - (bvh.raycastFirst(ray, DoubleSide, 0, RANGE)?.distance ?? RANGE)
    if (Math.abs(gap) > 0.01) throw new Error(`The two disagree by ${gap} m in ${name}.`)
    if (distance < RANGE) hits++
  }
  const { library, mesh } = race({
    library: timed(rays.length, () => {
      for (const { origin, direction } of rays) occluder(origin, direction, RANGE)
    }),
    mesh: timed(rays.length, () => {
      for (const { ray } of rays) bvh.raycastFirst(ray, DoubleSide, 0, RANGE)
    }),
  })
  const triangles = ((geometry.index?.count ?? 0) / 3).toLocaleString('en')
  const share = `${Math.round((100 * hits) / rays.length)}%`
  return [name, triangles, buildMs, share, library, versus(library, mesh)]
}

const { values } = parseArgs({ options: { level: { type: 'string', multiple: true } }, strict: false })
const files = (values.level ?? []).map(String)
MathUtils.seededRandom(1)
const levels: [string, (WallBox | WallMesh)[]][] = []
for (const file of files) levels.push([basename(file), await readLevel(file)])
if (files.length === 0)
  levels.push(
    ['Terrain', terrain()],
    ['Town of 4 houses', town(4)],
    ['Town of 40 houses', town(40)],
    ['150 boxes', scatter(150)],
    ['15,000 boxes', scatter(15_000)],
  )
printTable(`A ray of ${RANGE} m from eye height to the first wall, in µs (and how many times as long as the library)`, [
  [
    'Level',
    'Triangles',
    'Build, ms of CPU',
    'Rays that hit',
    'createWalls',
    'three-mesh-bvh, raycastFirst with its best tree',
  ],
  ...levels.map(([name, list]) => measure(name, list)),
])
