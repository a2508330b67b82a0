// The starter's level: a walled yard with crates, two low walls, and a ramp up to a terrace.
import { Document, type Mesh, NodeIO, type vec3, type vec4 } from '@gltf-transform/core'
import { BoxGeometry, Color, Quaternion, Vector3 } from 'three'

const COLORS = {
  paving: '#9aa3ab',
  'dark paving': '#8a939c',
  wall: '#f4ecdc',
  brick: '#b5655a',
  wood: '#b9824a',
  terrace: '#5f8f9c',
}
const YARD = 30
const TILE = 5

interface Box {
  material: keyof typeof COLORS
  center: vec3
  size: vec3
  rotation?: vec4
}

const turn = (axis: vec3, radians: number): vec4 =>
  new Quaternion().setFromAxisAngle(new Vector3(...axis), radians).toArray()

function paving(): Box[] {
  const count = YARD / TILE
  return Array.from({ length: count * count }, (_, index): Box => {
    const [column, row] = [index % count, Math.floor(index / count)]
    const [x, z] = [column, row].map((place) => (place + 0.5) * TILE - YARD / 2)
    return { material: (column + row) % 2 ? 'paving' : 'dark paving', center: [x, -0.5, z], size: [TILE, 1, TILE] }
  })
}

const outerWalls = [-1, 1].flatMap((side): Box[] => [
  { material: 'wall', center: [0, 1.75, (side * (YARD + 1)) / 2], size: [YARD + 2, 3.5, 1] },
  { material: 'wall', center: [(side * (YARD + 1)) / 2, 1.75, 0], size: [1, 3.5, YARD] },
])

function crate(x: number, z: number, side: number, yaw: number): Box {
  return { material: 'wood', center: [x, side / 2, z], size: [side, side, side], rotation: turn([0, 1, 0], yaw) }
}

/** A slab whose top rises from the ground to the terrace's edge, 2 m up and 6 m further on. */
function ramp(): Box {
  const slope = Math.atan2(2, 6)
  const depth = 2
  const center: vec3 = [-13, 1 - (depth / 2) * Math.cos(slope), -5 - (depth / 2) * Math.sin(slope)]
  return { material: 'terrace', center, size: [3, depth, Math.hypot(2, 6)], rotation: turn([1, 0, 0], slope) }
}

const boxes: Box[] = [
  ...paving(),
  ...outerWalls,
  { material: 'terrace', center: [-10.5, 1, -11.5], size: [9, 2, 7] },
  ramp(),
  { material: 'brick', center: [6, 1.25, -7], size: [5, 2.5, 0.5] },
  { material: 'brick', center: [-6, 0.5, 6], size: [4, 1, 0.5] },
  crate(6, 5, 2, 0.3),
  crate(7.7, 6, 1, 0.8),
  crate(-4, -2, 1, 0.2),
  crate(10, -3, 1, 0),
]

/** The level, as a .glb. */
export function buildLevel(): Promise<Uint8Array> {
  const document = new Document()
  const buffer = document.createBuffer()
  const cube = new BoxGeometry()
  const vectors = (name: string) =>
    document.createAccessor(name, buffer).setType('VEC3').setArray(Float32Array.from(cube.attributes[name].array))
  const [positions, normals] = [vectors('position'), vectors('normal')]
  const indices = document.createAccessor('indices', buffer).setArray(Uint16Array.from(cube.index?.array ?? []))

  const meshes = new Map<string, Mesh>()
  for (const [name, color] of Object.entries(COLORS)) {
    const { r, g, b } = new Color(color)
    const material = document.createMaterial(name).setBaseColorFactor([r, g, b, 1]).setMetallicFactor(0)
    const primitive = document.createPrimitive().setMaterial(material).setIndices(indices)
    primitive.setAttribute('POSITION', positions).setAttribute('NORMAL', normals)
    meshes.set(name, document.createMesh(name).addPrimitive(primitive))
  }

  const scene = document.createScene('yard')
  document.getRoot().setDefaultScene(scene)
  for (const { material, center, size, rotation = [0, 0, 0, 1] as vec4 } of boxes) {
    const node = document.createNode(material).setMesh(meshes.get(material) ?? null)
    scene.addChild(node.setTranslation(center).setScale(size).setRotation(rotation))
  }
  return new NodeIO().writeBinary(document)
}
