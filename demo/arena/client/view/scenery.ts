// Light and shadow are baked into vertex colours and one picture of the floor, so the scenery costs no shading.
import {
  BackSide,
  BufferAttribute,
  type BufferGeometry,
  Color,
  Group,
  MathUtils,
  Mesh,
  MeshBasicMaterial,
  SphereGeometry,
  Vector3,
} from 'three'
import { mergeGeometries } from 'three/addons/utils/BufferGeometryUtils.js'
import {
  BOULDERS,
  BOUNDS,
  CRATES,
  GABLE,
  GALLERY,
  GATE,
  HALF_SIZE,
  PILLARS,
  SCREENS,
  TERRACE,
} from '../../shared/level.ts'
import { DOOR, LIFT } from '../../shared/machines.ts'
import { block, type Solid } from '../../shared/solid.ts'
import { createFloor } from './floor.ts'

/** Towards the sun. */
export const SUN = new Vector3(-0.55, 0.7, 0.45).normalize()

// Blue, red, white and yellow are left to the debug drawing.
const COLOR = { wall: 0x535c6b, cover: 0x7d8594, crate: 0x93806e, door: 0x5f7f7c, trim: 0x272c36, lamp: 0x5fe3c0 }
const SKY = { horizon: new Color(0xd9a085), middle: new Color(0x4d5578), top: new Color(0x161b2e) }
const material = new MeshBasicMaterial({ vertexColors: true })

function paint(geometry: BufferGeometry, colorAt: (point: Vector3, normal: Vector3) => Color): BufferGeometry {
  const { position, normal } = geometry.attributes
  const colors = Array.from({ length: position.count }, (_, index) =>
    colorAt(new Vector3().fromBufferAttribute(position, index), new Vector3().fromBufferAttribute(normal, index)),
  )
  return geometry.setAttribute('color', new BufferAttribute(new Float32Array(colors.flatMap((each) => [...each])), 3))
}

/** A shape in warm sun and cool shade, darker towards the floor. */
const lit = ({ geometry }: Pick<Solid, 'geometry'>, color: number): BufferGeometry =>
  paint(geometry.clone(), (point, normal) =>
    new Color(0xffe2c0)
      .multiplyScalar(1.1 * Math.max(0, normal.dot(SUN)))
      .add(new Color(0.42, 0.46, 0.58))
      .multiply(new Color(color))
      .multiplyScalar(Math.abs(point.y) < 0.01 && normal.y < 0.9 ? 0.6 : 1),
  )

/** A band round an upright solid, from `y` up: the solid itself, flattened and made a little wider. */
function band({ geometry, bounds }: Solid, y: number, height: number): Pick<Solid, 'geometry'> {
  const [middle, size] = [bounds.getCenter(new Vector3()), bounds.getSize(new Vector3())]
  const flat = geometry
    .clone()
    .center()
    .scale(1 + 0.024 / size.x, height / size.y, 1 + 0.024 / size.z)
  return { geometry: flat.translate(middle.x, y + height / 2, middle.z) }
}

const trim = (solid: Solid, y: number, height: number): BufferGeometry => lit(band(solid, y, height), COLOR.trim)
const lamp = (solid: Solid, y: number, height: number): BufferGeometry =>
  paint(band(solid, y, height).geometry, () => new Color(COLOR.lamp))
const meshOf = (parts: BufferGeometry[]): Mesh => new Mesh(mergeGeometries(parts), material)

/** Ribs up the outer walls, too shallow to stop anything. */
function ribs(): Solid[] {
  const places = Array.from({ length: 7 }, (_, index) => 4 * index - 12)
  return places.flatMap((along) =>
    [-HALF_SIZE, HALF_SIZE].flatMap((edge) => [block(along, edge, 0.3, 3.6, 0.1), block(edge, along, 0.1, 3.6, 0.3)]),
  )
}

/** Dim towers beyond the walls. */
const skyline = (): BufferGeometry[] =>
  Array.from({ length: 36 }, (_, index) => {
    const [width, height] = [5 + 4 * MathUtils.seededRandom(index + 1), 22 + 26 * MathUtils.seededRandom() ** 2]
    const { x, z } = new Vector3().setFromCylindricalCoords(70 + 15 * MathUtils.seededRandom(), index * 0.175, 0)
    return paint(block(x, z, width, height, 6, -height / 2).geometry, ({ y }, normal) =>
      new Color(y > 0 ? 0x474a66 : 0x8f7680).multiplyScalar(1 + 0.25 * normal.dot(SUN)),
    )
  })

function createSky(): Mesh {
  // It reaches below the horizon, which shows from the gallery.
  const dome = paint(new SphereGeometry(120, 16, 18, 0, 2 * Math.PI, 0, 0.6 * Math.PI), ({ y }) =>
    SKY.horizon
      .clone()
      .lerp(SKY.middle, MathUtils.smoothstep(y, 0, 48))
      .lerp(SKY.top, MathUtils.smoothstep(y, 35, 100)),
  )
  const sky = new Mesh(dome, new MeshBasicMaterial({ vertexColors: true, side: BackSide }))
  // Last, so that only the pixels that show it pay for it.
  sky.renderOrder = 2
  return sky
}

/** All that never moves. */
export function createScenery(): Group {
  const blocks = meshOf([
    ...[...PILLARS, ...GATE, GABLE, TERRACE].map((solid) => lit(solid, COLOR.cover)),
    ...[...CRATES, ...BOULDERS].map((solid) => lit(solid, COLOR.crate)),
    ...[...BOUNDS, ...SCREENS, GALLERY].map((solid) => lit(solid, COLOR.wall)),
    ...[...PILLARS, ...CRATES, ...GATE, ...SCREENS].map((solid) => trim(solid, 0, 0.16)),
    ...PILLARS.map((solid) => lamp(solid, solid.bounds.max.y - 0.32, 0.02)),
    lamp(GALLERY, GALLERY.bounds.max.y - 0.08, 0.04),
    ...CRATES.map((solid) => trim(solid, solid.bounds.max.y - 0.2, 0.04)),
    ...ribs().map((solid) => lit(solid, COLOR.trim)),
    ...BOUNDS.map((solid) => trim(solid, 3.4, 0.21)),
    ...skyline(),
  ])
  return new Group().add(blocks, createFloor(SUN), createSky())
}

/** The door, round its own origin. */
export function createDoor(): Mesh {
  const slats = [0.5, 1, 1.8, 2.3].map((y) => trim(DOOR.solid, y, 0.02))
  return meshOf([lit(DOOR.solid, COLOR.door), lamp(DOOR.solid, 1.36, 0.08), ...slats])
}

/** The lift, round the middle of its deck. */
export function createLift(): Mesh {
  const slats = [-0.8, -1.6, -2.4].map((y) => trim(LIFT.solid, y, 0.04))
  return meshOf([lit(LIFT.solid, COLOR.door), lamp(LIFT.solid, -0.06, 0.05), ...slats])
}
