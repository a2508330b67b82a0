import { Document, NodeIO, Primitive } from '@gltf-transform/core'
import { ALL_EXTENSIONS, EXTMeshGPUInstancing, KHRMaterialsTransmission } from '@gltf-transform/extensions'
import { createWalls } from 'bitecs-rewind'
import { readLevel } from 'bitecs-rewind/gltf'
import { levelFromScene } from 'bitecs-rewind/three'
import { BoxGeometry, Group, InstancedMesh, Mesh, MeshBasicMaterial } from 'three'
import { describe, expect, test } from 'vitest'
import { loadWithThree } from '../clips/oracle.ts'
import { samplesOf } from '../manual/samples.ts'

/** A row of things 10 m apart along x, each about 5 m along z, so that a ray along z meets one of them. */
function createLevel(crates = 2) {
  const document = new Document()
  const buffer = document.createBuffer()
  const accessor = (type, array) => document.createAccessor().setType(type).setArray(array).setBuffer(buffer)
  const { attributes, index } = new BoxGeometry(2, 2, 1)
  const cube = (material) =>
    document
      .createPrimitive()
      .setAttribute('POSITION', accessor('VEC3', attributes.position.array))
      .setIndices(accessor('SCALAR', index.array))
      .setMaterial(material)
  const scene = document.createScene('Scene')
  const add = (name, x, primitive, parent = scene) => {
    const node = document.createNode(name).setTranslation([x, 0, 5])
    parent.addChild(node.setMesh(document.createMesh().addPrimitive(primitive)))
    return node
  }
  const wood = document.createMaterial('wood')
  add('Wall.001', 0, cube(null))
  const house = document.createNode('Old house').setScale([1, 1, -2]).setTranslation([0, 0, 15])
  scene.addChild(house)
  add('Mirrored', 10, cube(wood), house)
  add('Window', 20, cube(document.createMaterial('glass').setAlphaMode('BLEND')))
  const transmission = document.createExtension(KHRMaterialsTransmission).createTransmission().setTransmissionFactor(1)
  add('Pane', 30, cube(document.createMaterial('crystal').setExtension('KHR_materials_transmission', transmission)))
  const strip = accessor('VEC3', Float32Array.of(-1, -1, 0, -1, 1, 0, 1, -1, 0, 1, 1, 0))
  add('Fence', 40, document.createPrimitive().setAttribute('POSITION', strip).setMode(Primitive.Mode.TRIANGLE_STRIP))
    .getMesh()
    .addPrimitive(document.createPrimitive().setAttribute('POSITION', strip).setMode(Primitive.Mode.LINES))
  const instances = document
    .createExtension(EXTMeshGPUInstancing)
    .createInstancedMesh()
    .setAttribute('TRANSLATION', accessor('VEC3', new Float32Array(3 * crates).fill(10, 3, 4)))
    .setAttribute('SCALE', accessor('VEC3', new Float32Array(3 * crates).fill(1).fill(-3, 5, 6)))
  add('Crates', 50, cube(wood)).setExtension('EXT_mesh_gpu_instancing', instances)
  return new NodeIO().registerExtensions(ALL_EXTENSIONS).writeBinary(document)
}

const glb = await createLevel()
const { scene } = await loadWithThree(glb)

describe.each([
  ['readLevel', (options?) => readLevel(glb, options)],
  ['levelFromScene', async (options?) => levelFromScene(scene, options)],
])('%s', (_, read) => {
  const metBy = async (options?) => {
    const { occluder } = createWalls(await read(options))
    return [0, 10, 20, 30, 40, 50, 60].map((x) => {
      const wall = occluder([x + 0.5, 0.25, 0], [0, 0, 1], 99)
      return wall && [wall.distance, Number(wall.thickness.toFixed(6)), wall.material]
    })
  }

  test('gives the materials, transforms, mirrors, strips and instances of a level', async () => {
    expect(await metBy()).toEqual([
      [4.5, 1, 'wall'],
      [4, 2, 'wood'],
      [4.5, 1, 'glass'],
      [4.5, 1, 'crystal'],
      [5, Infinity, 'wall'],
      [4.5, 1, 'wood'],
      [3.5, 3, 'wood'],
    ])
  })

  test('picks and leaves out meshes by the name of an object, its parent or a material, or by a pattern', async () => {
    const kept = async (options) => (await metBy(options)).map((wall) => (wall ? 'x' : '.')).join('')
    expect(await kept({ exclude: ['Wall.001', 'Old house', 'glass'] })).toBe('...xxxx')
    expect(await kept({ include: [/^W/g, 'wood'], exclude: ['Crates'] })).toBe('xxx....')
  })

  test('sees through transparent materials and what is named, and gives a sheet its thickness', async () => {
    const list = await read({ seeThrough: ['Fence'] })
    expect(list.map(({ seeThrough }) => seeThrough)).toEqual([false, false, true, true, true, false])
    expect((await metBy({ thickness: { Fence: 0.02 } }))[4]).toEqual([5, 0.02, 'wall'])
  })

  test.each([
    [
      { exclude: ['Sky'] },
      'no mesh or material named "Sky". Its names are: "Wall.001", "Mirrored", "Old house", "wood",',
    ],
    [{ thickness: { fence: 1 } }, 'no mesh or material named "fence"'],
    [{ include: [/^UCX_/] }, 'the level has no triangles to make walls of'],
    [{ exclude: 'Fence' }, 'It must be a list of names or patterns'],
  ])('refuses %o', (options, message) => expect(read(options)).rejects.toThrow(message))
})

test('a level of too many instances is refused, unless they are left out', async () => {
  const large = await createLevel(170_000)
  await expect(readLevel(large)).rejects.toThrow('more than 2000000 triangles')
  expect(await readLevel(large, { exclude: ['Crates'] })).toHaveLength(5)
  const crates = new InstancedMesh(new BoxGeometry(), undefined, 1)
  crates.count = 1e9
  expect(() => levelFromScene(crates)).toThrow('more than 2000000 triangles')
})

test('a mesh made in three keeps the material of each group of faces, and the place of its parents', () => {
  const materials = ['a', 'b', 'c', 'd', 'plaster', 'brick'].map((name) => new MeshBasicMaterial({ name }))
  const mesh = new Mesh(new BoxGeometry(), materials)
  new Group().add(mesh).position.z = 5
  const wall = createWalls(levelFromScene(mesh)).occluder([0, 0, 0], [0, 0, 1], 9)
  expect(wall).toEqual({ distance: 4.5, thickness: 1, material: 'brick', normal: [0, 0, -1] })
})

const run = samplesOf('levels')

test("the manual's samples make walls from a file, from a scene and from plain data", async () => {
  const sky = new Mesh(new BoxGeometry(9, 9, 1))
  sky.name = 'Sky'
  const loadAsync = async () => ({ scene: scene.clone().add(sky) })
  const loader = {
    GLTFLoader: class {
      loadAsync = loadAsync
    },
  }
  const { walls } = await run('levelFromScene', {}, { 'three/addons/loaders/GLTFLoader.js': loader })
  expect(walls.occluder([0, 0, -3], [0, 0, 1], 99).distance).toBe(7.5)

  const { rewind } = await run('readLevel', {}, { 'bitecs-rewind/gltf': { readLevel: () => readLevel(glb) } })
  expect(rewind.defineRig).toBeTypeOf('function')

  const mesh = { positions: [-9, 0, 20, 9, 0, 20, 0, 9, 20], indices: [0, 1, 2], matrix: undefined }
  const { occluder } = (await run('halfExtents', mesh)).walls
  expect([1, 5].map((y) => occluder([0, y, 0], [0, 0, 1], 99).material)).toEqual(['wood', 'stone'])
})
