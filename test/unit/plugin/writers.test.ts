import { addEntity } from 'bitecs'
import {
  type PoseWriter,
  poseFrom2D,
  poseFromColumns,
  poseFromMatrices,
  poseFromNodes,
  poseFromObject3D,
  poseFromVectors,
} from 'bitecs-rewind'
import { Bone, Group, Matrix4, Quaternion, Vector3 } from 'three'
import { describe, expect, test } from 'vitest'
import { createGame, near, rigOf, sphere } from './game.ts'

/** Tracks entity 1 with a small ball one unit along its last bone's x axis, and returns a way to find that ball. */
function follow(writer: PoseWriter, bones = ['root']) {
  const { world, tick, rewind, errors } = createGame()
  const hitboxes = [{ ...sphere('tip', 0.001, [1, 0, 0]), bone: bones[bones.length - 1] }]
  rewind.track(addEntity(world), rewind.defineRig({ ...rigOf(), bones, hitboxes }, writer))
  return () => {
    tick()
    const [hit] = rewind.overlapSphere(Infinity, [0, 0, 0], 1e4)
    return hit ? hit.point.map((part, axis) => part - hit.normal[axis] * 0.001) : String(errors)
  }
}

// Entity 1 stands at (1, 2, 3), turned a quarter about z, so its ball is at (1, 3, 3).
const HALF = Math.SQRT1_2
const TIP = near(1, 3, 3)
const column = (value: number) => Float32Array.of(0, value)
const place = () => ({ x: column(1), y: column(2), z: column(3) })
const turn = () => ({ x: column(0), y: column(0), z: column(HALF), w: column(HALF) })
const matrix = (scale = new Vector3(1, 1, 1)) =>
  new Matrix4().compose(new Vector3(1, 2, 3), new Quaternion(0, 0, HALF, HALF), scale)

describe('poseFromColumns', () => {
  test('reads nested columns, afresh when the game replaces one', () => {
    const Transform = { position: place(), rotation: turn() }
    const tip = follow(poseFromColumns(Transform.position, Transform.rotation))
    expect(tip()).toEqual(TIP)
    Transform.position.x = column(7)
    expect(tip()).toEqual(near(7, 3, 3))
  })

  test('reads flat columns by name, afresh when the game replaces one', () => {
    const [{ x: posX, y: posY, z: posZ }, { x: rotX, y: rotY, z: rotZ, w: rotW }] = [place(), turn()]
    const Transform = { posX, posY, posZ, rotX, rotY, rotZ, rotW }
    const tip = follow(poseFromColumns(Transform, ['posX', 'posY', 'posZ', 'rotX', 'rotY', 'rotZ', 'rotW']))
    expect(tip()).toEqual(TIP)
    Transform.posX = column(7)
    expect(tip()).toEqual(near(7, 3, 3))
  })

  test('takes no rotation, or one that was never written, as unturned', () => {
    const blank = { ...turn(), z: column(0), w: column(0) }
    for (const rotation of [undefined, blank])
      expect(follow(poseFromColumns(place(), rotation))()).toEqual(near(2, 2, 3))
  })

  test('takes a quaternion that has drifted from length 1', () => {
    expect(follow(poseFromColumns(place(), { ...turn(), z: column(3), w: column(3) }))()).toEqual(TIP)
  })

  test('names a missing column at once, as when it is given Euler angles', () => {
    expect(() => poseFromColumns(place(), place() as never)).toThrow(/no column "w"/)
  })

  test("reports an entity beyond the end of the game's arrays", () => {
    expect(follow(poseFromColumns({ x: [0], y: [0], z: [0] }))()).toMatch(/entity 1 cannot be hit/)
  })
})

test('poseFromVectors reads an array of vectors, afresh when the game replaces one', () => {
  const positions = [new Float32Array(3), Float32Array.of(1, 2, 3)]
  const tip = follow(poseFromVectors(positions, [[], [0, 0, HALF, HALF]]))
  expect(tip()).toEqual(TIP)
  positions[1] = Float32Array.of(7, 2, 3)
  expect(tip()).toEqual(near(7, 3, 3))
})

test('poseFrom2D reads pixels and an angle that turns from x towards y, as on a screen with y down', () => {
  expect(follow(poseFrom2D({ x: column(400), y: column(300) }, () => Math.PI / 2))()).toEqual(near(400, 301, 0))
})

describe('poseFromMatrices', () => {
  test("reads three's Matrix4, and a bare array of 16", () => {
    expect(follow(poseFromMatrices(() => matrix()))()).toEqual(TIP)
    expect(follow(poseFromMatrices(() => Float32Array.from(matrix().elements)))()).toEqual(TIP)
  })

  test('leaves out scale, even or not', () => {
    for (const scale of [new Vector3(0.01, 0.01, 0.01), new Vector3(2, 3, 4)]) {
      expect(follow(poseFromMatrices(() => matrix(scale)))()).toEqual(TIP)
    }
  })

  test('poses a skeleton in which each node is an entity with a world matrix', () => {
    const worldMatrix = { 10: new Matrix4().elements, 11: matrix().elements } as Record<number, number[]>
    const writeNode = poseFromMatrices((node) => worldMatrix[node])
    expect(
      follow(
        poseFromNodes(() => [10, 11], writeNode),
        ['hips', 'head'],
      )(),
    ).toEqual(TIP)
    expect(
      follow(
        poseFromNodes(() => [10], writeNode),
        ['hips', 'head'],
      )(),
    ).toMatch(/got 1 nodes.*2 bones/)
  })
})

describe('poseFromObject3D', () => {
  function createModel() {
    const [scene, model, hips, head] = [new Group(), new Group(), new Bone(), new Bone()]
    scene.add(model.add(hips.add(head)))
    hips.name = 'hips'
    head.name = 'head'
    scene.position.set(0, 0, 3)
    model.position.set(1, 0, 0)
    model.rotation.z = Math.PI / 2
    head.position.set(2, 0, 0)
    return { model, head }
  }

  test('reads an object under its parents, though no renderer has updated their matrices', () => {
    const { head } = createModel()
    expect(follow(poseFromObject3D(() => head))()).toEqual(TIP)
  })

  test('reads named bones as they move, and those of a new model when the game swaps it', () => {
    let { model, head } = createModel()
    const bones = ['hips', 'head']
    const tip = follow(
      poseFromObject3D(() => model, bones),
      bones,
    )
    expect(tip()).toEqual(TIP)
    head.position.x = 4
    expect(tip()).toEqual(near(1, 5, 3))
    model = createModel().model
    expect(tip()).toEqual(TIP)
  })

  test('follows a model that is swapped under the same parent object', () => {
    const holder = new Group().add(createModel().model)
    const tip = follow(
      poseFromObject3D(() => holder, ['head']),
      ['head'],
    )
    expect(tip()).toEqual(near(1, 3, 0))
    holder.clear().add(createModel().model).position.z = 3
    expect(tip()).toEqual(TIP)
  })

  test("finds a bone by the name in its file, which three's loader changes", () => {
    const { model, head } = createModel()
    Object.assign(head, { name: 'mixamorigHead', userData: { name: 'mixamorig:Head' } })
    expect(follow(poseFromObject3D(() => model, ['mixamorig:Head']))()).toEqual(TIP)
  })

  test('reports a bone that the model lacks', () => {
    expect(follow(poseFromObject3D(() => createModel().model, ['tail']))()).toMatch(/no bone named "tail"/)
  })
})
