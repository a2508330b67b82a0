import { poseFromClips } from 'bitecs-rewind'
import { fitRig, previewRig, readCharacter, readSkeleton, scoreRig } from 'bitecs-rewind/gltf'
import { describe, expect, test } from 'vitest'
import { createControls, poseOf } from '../../unit/clips/oracle.ts'
import { createFigure, rigOn } from '../../unit/gltf/figure.ts'

const headOf = ({ hitboxes }) => hitboxes.find(({ zone }) => zone === 'head')
const near = (values, digits = 1.5) => values.map((value) => expect.closeTo(value, digits))
// Nine is one for each limb, which spares the search for second shapes.
const quick = { maxHitboxes: 9 }

test.each([
  ['a skinned figure', {}, undefined],
  ['a figure of rigid parts, each named as its parent', { rigid: true }, undefined],
  ['an armature of scale 100, turned by -90°', { armatureScale: 100, armatureTurn: -Math.PI / 2 }, undefined],
  ['a figure in centimetres, given a height', { unit: 100, armatureScale: 0.01 }, 1.8],
])("%s gets its head's own box, and the sampler puts it in place", async (_, options, height) => {
  const glb = await createFigure(options).glb()
  const character = await readCharacter(glb)
  const rig = fitRig(character, { ...quick, height })
  expect(headOf(rig)).toMatchObject({
    bone: 'head',
    shape: 'box',
    center: near([0, 0.15, 0]),
    halfExtents: near([0.1, 0.15, 0.12]),
  })
  expect(rig.modelScale).toBe(height && 0.01)
  const pose = poseOf(poseFromClips(rig, await readSkeleton(glb), createControls([]).controls), rig)
  expect([...pose.slice(14, 21)]).toEqual(near([0, 1.5, 0, 0, 0, 0, 1], 4))
  const { caught, air } = scoreRig(character, rig)
  expect(caught).toBeGreaterThan(0.97)
  expect(air).toBeLessThan(0.06)
})

test.each([
  ['Mixamo', 'mixamorig:Hips', 'mixamorig:Spine2', 'mixamorig:Head', 'mixamorig:LeftForeArm', 'mixamorig:LeftUpLeg'],
  ['VRM', 'J_Bip_C_Hips', 'J_Bip_C_UpperChest', 'J_Bip_C_Head', 'J_Bip_L_UpperArm', 'J_Bip_L_LowerLeg'],
  ['Unreal', 'pelvis', 'spine_03', 'head', 'upperarm_l', 'calf_l'],
  ['Rigify', 'DEF-spine', 'DEF-spine.003', 'DEF-spine.006', 'DEF-upper_arm.L', 'DEF-thigh.L.001'],
  ['a rig that ends at the neck', 'torso_joint_1', 'torso_joint_2', 'neck_joint_1', 'arm_joint_L_1', 'leg_joint_L_1'],
])('the bone names of %s give the zones', async (_, hips, chest, head, leftArm, leftLeg) => {
  const glb = await createFigure({ names: { hips, chest, head, leftArm, leftLeg } }).glb()
  const { hitboxes } = fitRig(await readCharacter(glb), quick)
  const zones = [hips, chest, head, leftArm, leftLeg].map((name) => hitboxes.find(({ bone }) => bone === name).zone)
  expect(zones).toEqual(['body', 'body', 'head', 'arm', 'leg'])
})

test('fingers join the hand, a jaw joins the head, and an IK joint gets nothing', async () => {
  const figure = createFigure()
  figure.addBone('leftHandIndex1', 'leftHand', [0.86, 1.4, 0])
  figure.addSkinned('Skin', 'leftHandIndex1', [0.92, 1.4, 0], [0.12, 0.08, 0.12])
  figure.addBone('jaw', 'head', [0, 1.55, 0.1])
  figure.addSkinned('Skin', 'jaw', [0, 1.55, 0.14], [0.2, 0.1, 0.04])
  figure.addBone('ik_foot_l', null, [0.1, 0, 0])
  figure.addClip('idle')
  const rig = fitRig(await readCharacter(await figure.glb()), { maxHitboxes: 12 })
  expect(rig.bones.toSorted()).toEqual(rigOn().bones.toSorted())
  expect(headOf(rig).bone).toBe('head')
})

test('under a tight limit the smallest parts merge, and the head stays', async () => {
  const character = await readCharacter(await createFigure().glb())
  expect(fitRig(character, { maxHitboxes: 7 }).bones).toEqual([
    'hips',
    'chest',
    'head',
    'leftArm',
    'rightArm',
    'leftLeg',
    'rightLeg',
  ])
  expect(
    fitRig(character, { maxHitboxes: 2 })
      .hitboxes.map(({ zone }) => zone)
      .sort(),
  ).toEqual(['body', 'head'])
  expect(fitRig(character, { maxHitboxes: 1 }).hitboxes.map(({ zone }) => zone)).toEqual(['body'])
})

test('a clip that hides the head, by scaling it to nothing, spoils neither the fit nor the pose', async () => {
  const figure = createFigure()
  figure.addClip('hide', { only: ['head'], scaling: 'uneven' })
  figure.addClip('stretch', { only: ['leftArm'], scaling: 'uneven' })
  figure.document.getRoot().listAnimations()[0].listSamplers()[2].getOutput().getArray().fill(0)
  const character = await readCharacter(await figure.glb())
  const rig = fitRig(character, quick)
  expect(headOf(rig).center).toEqual(near([0, 0.15, 0], 1))
  const { controls, play } = createControls(['hide', 'stretch'])
  play([0, 0.5, 1])
  expect(poseOf(poseFromClips(rig, character.skeleton, controls), rig).every(Number.isFinite)).toBe(true)
})

test('meshes that hang from one another are limbs, whatever their names, and a loose one is fitted too', async () => {
  const { bones, addRigid, glb } = createFigure({ rigid: true })
  for (const [index, bone] of Object.values(bones).entries()) {
    const [mesh] = bone.listChildren()
    bone.setName(`part${index}`).setMesh(mesh.getMesh())
    mesh.dispose()
  }
  addRigid('loose', null, [0, 2, 0], [0.3, 0.1, 0.3])
  const { bones: fitted } = fitRig(await readCharacter(await glb()), { maxHitboxes: 10 })
  expect(fitted).toHaveLength(10)
  expect(fitted).toContain('loose')
})

test('a name that two meshes share cannot be excluded', async () => {
  const { addRigid, glb } = createFigure()
  for (const bone of ['head', 'hips']) addRigid('Cube', bone, [0, 1, 0], [0.1, 0.1, 0.1])
  await expect(readCharacter(await glb(), { exclude: ['Cube'] })).rejects.toThrow('several meshes named "Cube"')
})

describe('what a character carries', async () => {
  const figure = createFigure()
  figure.addRigid('Great_Sword', 'chest', [0, 1.5, -0.2], [0.1, 1.6, 0.02])
  figure.addRigid('Cube.003', 'rightHand', [-0.8, 1.4, 0.5], [0.05, 0.1, 1])
  figure.addRigid('Floor', null, [0, 0, 0], [9, 0.1, 9])
  figure.addSkinned('Cape', 'chest', [0, 1, -0.3], [0.8, 1, 0.01])
  figure.addBone('weapon_l', 'leftHand', [0.8, 1.4, 0])
  figure.addSkinned('Skin', 'weapon_l', [0.8, 1.4, 0.5], [0.05, 0.1, 1])
  figure.addRigid('Bag', 'chest', [0, 1.3, -0.2], [0.3, 0.3, 0.16])
  const glb = await figure.glb()

  test('is left out of the fit and of the height, and every guess is told', async () => {
    const character = await readCharacter(glb)
    expect(character.notes.toSorted()).toEqual([
      'Fitted the mesh "Bag" as body. If it is not, exclude it.',
      'Left out the bone "weapon_l", which is named as a weapon or a cape. To fit it, include it by name.',
      'Left out the mesh "Cape", which is named as a weapon or a cape. To fit it, include it by name.',
      'Left out the mesh "Cube.003", which is held by "rightHand". To fit it, include it by name.',
      'Left out the mesh "Floor", which is on no bone. To fit it, include it by name.',
      'Left out the mesh "Great_Sword", which is named as a weapon or a cape. To fit it, include it by name.',
    ])
    const rig = fitRig(await readCharacter(glb, { exclude: ['Bag'] }), { ...quick, height: 1.8 })
    const { caught, air } = scoreRig(await readCharacter(await createFigure().glb()), rig)
    expect(rig.modelScale).toBe(1)
    expect(caught).toBeGreaterThan(0.98)
    expect(air).toBeLessThan(0.02)
  })

  test('counts if it is included by name', async () => {
    const rig = fitRig(await readCharacter(glb, { include: ['weapon_l'], exclude: ['leftLeg'] }), quick)
    expect(rig.bones).toContain('weapon_l')
    expect(rig.bones).not.toContain('leftLeg')
  })
})

describe('a rig of one box, on a model that is only a head', async () => {
  const exclude = rigOn().bones.filter((name) => name !== 'head')
  const character = await readCharacter(await createFigure({ rigid: true }).glb(), { exclude })
  const rigOf = (size, zone = 'head') => ({
    version: 1,
    bones: ['head'],
    hitboxes: [
      { bone: 'head', zone, shape: 'box', center: [0, 0.15, 0], halfExtents: [0.1 * size, 0.15 * size, 0.12 * size] },
    ],
  })

  test('scores by the square of its size', () => {
    expect(scoreRig(character, rigOf(1))).toMatchObject({ caught: expect.closeTo(1, 3), air: expect.closeTo(0, 3) })
    expect(scoreRig(character, rigOf(0.5))).toMatchObject({ caught: expect.closeTo(0.25, 2), air: 0 })
    expect(scoreRig(character, rigOf(2))).toMatchObject({ caught: 1, air: expect.closeTo(0.75, 2) })
  })

  test('is drawn on its silhouette from the front and the side', () => {
    const panels = previewRig(character, rigOf(1)).split('<g ').slice(1)
    const aspects = panels.map((panel) => {
      const corners = panel
        .match(/points="(.*?)"/)[1]
        .split(' ')
        .map((point) => point.split(',').map(Number))
      const [[left, right], [bottom, top]] = [0, 1].map((axis) =>
        [Math.min, Math.max].map((pick) => pick(...corners.map((at) => at[axis]))),
      )
      const [x, y, width] = panel
        .match(/d="M([\d.]+) ([\d.]+)h(\d+)/)
        .slice(1)
        .map(Number)
      expect([x, y, x + width]).toEqual(near([left, bottom, right], -0.5))
      return (right - left) / (top - bottom)
    })
    expect(aspects).toEqual(near([0.667, 0.8], 2))
  })

  test('keeps its names as text in the preview', () => {
    const svg = previewRig(character, rigOf(1, '<script>&\0'))
    expect(svg).toContain('&#60;script&#62;&#38; ')
    expect(svg).not.toContain('<script')
  })
})
