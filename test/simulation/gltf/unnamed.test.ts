import { poseFromClips, poseFromColumns, poseFromObject3D } from 'bitecs-rewind'
import { fitRig, readCharacter, readSkeleton } from 'bitecs-rewind/gltf'
import { animateCharacter } from 'bitecs-rewind/three'
import { CylinderGeometry } from 'three'
import { clone } from 'three/addons/utils/SkeletonUtils.js'
import { expect, test } from 'vitest'
import { compare, createControls, loadWithThree, poseOf } from '../../unit/clips/oracle.ts'
import { createFigure, rigOn, seeded } from '../../unit/gltf/figure.ts'
import { scoreWithThree } from '../../unit/gltf/raycast.ts'

/** A vehicle of loose meshes with no skin. Its cab is a second primitive of its chassis. */
function createVehicle(nameOf) {
  const figure = createFigure({ rigid: true, bare: rigOn().bones })
  for (const bone of Object.values(figure.bones)) bone.dispose()
  figure.addRigid('cab', null, [0, 1.2, 0.6], [1.4, 0.6, 1])
  figure.addRigid('chassis', null, [0, 0.65, 0], [1.5, 0.5, 3])
  figure.addRigid('gun', null, [0, 1.3, -0.9], [0.2, 0.8, 0.9])
  for (const at of [0, 1, 2, 3]) {
    const wheel = new CylinderGeometry(0.35, 0.35, 0.25, 12).rotateZ(Math.PI / 2)
    figure.addRigid(`wheel${at}`, null, [at % 2 ? 0.8 : -0.8, 0.35, at < 2 ? 1 : -1], wheel)
  }
  const [cab, chassis, ...rest] = figure.document
    .getRoot()
    .listNodes()
    .filter((node) => node.getMesh())
  chassis.getMesh().addPrimitive(cab.getMesh().listPrimitives()[0])
  cab.dispose()
  // Each node gets a place of its own, so that to pose the wrong one shows.
  for (const [at, node] of [chassis, ...rest].entries()) node.setName(nameOf(node)).setTranslation([0, at / 100, 0])
  return figure
}

/** The objects that three's loader made for the file's nodes, by the loader's own record. */
const objectsOf = ({ parser }, nodes) => Promise.all(nodes.map((node) => parser.getDependency('node', node)))

function expectSame(pose, objects) {
  const { millimetres, degrees } = compare(pose, objects)
  expect(millimetres).toBeLessThan(1)
  expect(degrees).toBeLessThan(0.1)
}

test.each([
  ['their own names', (node) => node.getName(), ['chassis', 'gun', 'wheel0', 'wheel1', 'wheel2', 'wheel3']],
  ['no names', () => '', ['mesh#0', 'mesh#2', 'mesh#3', 'mesh#4', 'mesh#5', 'mesh#6']],
  ['one name', () => 'Cube', ['mesh#0', 'mesh#2', 'mesh#3', 'mesh#4', 'mesh#5', 'mesh#6']],
])('a vehicle whose meshes have %s gets a rig that every writer can pose (seed 2)', async (_, nameOf, bones) => {
  const glb = await createVehicle(nameOf).glb()
  const rig = fitRig(await readCharacter(glb), { maxHitboxes: 7 })
  expect(rig.bones).toEqual(bones)
  const loaded = await loadWithThree(glb)
  const objects = await objectsOf(loaded, [1, 2, 3, 4, 5, 6])
  const controls = { root: poseFromColumns({ x: [3], y: [0], z: [1] }), yaw: [1], clips: [], layers: [] }
  animateCharacter(rig, loaded.scene, [], controls).update(0)
  expectSame(poseOf(poseFromClips(rig, await readSkeleton(glb), controls), rig), objects)
  expectSame(
    poseOf(
      poseFromObject3D(() => loaded.scene, rig.bones),
      rig,
    ),
    objects,
  )
  const { caught, air } = scoreWithThree(
    rig,
    [loaded.scene],
    (_, bone) => objects[bones.indexOf(bone)],
    seeded(2),
    5000,
  )
  expect(caught).toBeGreaterThan(0.95)
  expect(air).toBeLessThan(0.15)
})

test.each([
  ['no names', ''],
  ['one name', 'Bone'],
])('joints with %s are numbered, and every writer poses them alike', async (_, name) => {
  const figure = createFigure({ names: Object.fromEntries(rigOn().bones.map((bone) => [bone, name])) })
  figure.addClip('walk')
  const glb = await figure.glb()
  const rig = fitRig(await readCharacter(glb), { maxHitboxes: 9 })
  expect(rig.bones).toEqual([0, 1, 2, 3, 4, 5, 6, 7, 8].map((at) => `joint#${at}`))
  const { controls, play } = createControls(['walk'])
  play([0, 0.4, 1])
  const pose = poseOf(poseFromClips(rig, await readSkeleton(glb), controls), rig)

  const loaded = await loadWithThree(glb)
  // The tracks of a nameless node go by its uuid, which a clone keeps only as a name.
  loaded.scene.traverse((node) => (node.name ||= node.uuid))
  for (const model of [clone(loaded.scene), loaded.scene]) {
    const character = animateCharacter(rig, model, loaded.animations, controls)
    character.update(0)
    expectSame(pose, character.bones)
    expectSame(
      poseOf(
        poseFromObject3D(() => model, rig.bones),
        rig,
      ),
      character.bones,
    )
  }
  expectSame(pose, await objectsOf(loaded, [1, 3, 4, 5, 6, 8, 9, 7, 10]))
})
