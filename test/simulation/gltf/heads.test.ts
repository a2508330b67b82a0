import { fitRig, readCharacter, scoreRig } from 'bitecs-rewind/gltf'
import { ConeGeometry, CylinderGeometry, SphereGeometry, Vector3 } from 'three'
import { expect, test } from 'vitest'
import { loadWithThree } from '../../unit/clips/oracle.ts'
import { createFigure, rigOn, seeded } from '../../unit/gltf/figure.ts'
import { caughtFrom } from '../../unit/gltf/raycast.ts'

const ball = (x, y = x, z = x) => new SphereGeometry(1, 14, 10).scale(x, y, z)
const disc = (radius, height) => new CylinderGeometry(radius, radius, height, 16)

/** A figure with a neck, a round head and a chin. They are three primitives of its one skinned mesh. */
function createPerson({ neckOn = 'head', ...options } = {}) {
  const figure = createFigure({ ...options, bare: ['head'] })
  figure.addSkinned('Skin', neckOn, [0, 1.54, 0], disc(0.045, 0.1))
  figure.addSkinned('Skin', 'head', [0, 1.69, 0], ball(0.085, 0.11, 0.1))
  figure.addSkinned('Skin', 'head', [0, 1.6, 0.06], ball(0.04))
  return figure
}
// The eight boxes of the body come first.
const primitive = (mesh) => (mesh.parent.name === 'Skin' ? mesh.parent.children.indexOf(mesh) : -1)
const isNeck = (mesh) => primitive(mesh) === 8
const isBareHead = (mesh) => [9, 10].includes(primitive(mesh))
const SIDES = [0, 1, 2, 3].map((turn) => new Vector3().setFromSphericalCoords(1, Math.PI / 2, (turn * Math.PI) / 4))

const addHair = (figure) => figure.addSkinned('Skin', 'head', [0, 1.86, -0.08], ball(0.27, 0.2, 0.25))
const LOOKS = {
  'a wide hat': [{}, (figure) => figure.addRigid('Cone.001', 'head', [0, 1.9, 0], new ConeGeometry(0.4, 0.25))],
  'big hair in the same mesh': [{}, addHair],
  'big hair, and a neck that follows the chest': [{ neckOn: 'chest' }, addHair],
}

test.each(Object.keys(LOOKS))("with %s, three's rays find no way through head or neck (seed 4)", async (look) => {
  const [options, dress] = LOOKS[look]
  const figure = createPerson(options)
  dress(figure)
  const glb = await figure.glb()
  const character = await readCharacter(glb)
  const rig = fitRig(character, { maxHitboxes: 13 })
  const { scene } = await loadWithThree(glb)
  scene.updateMatrixWorld(true)
  const head = rig.hitboxes.filter(({ zone }) => zone === 'head')
  const random = seeded(4)
  for (const side of [...SIDES, new Vector3(0, -1, 0)])
    expect(caughtFrom(side, scene, isBareHead, head, random)).toBeGreaterThan(0.97)
  for (const side of SIDES) expect(caughtFrom(side, scene, isNeck, rig.hitboxes, random)).toBeGreaterThan(0.95)
  expect(scoreRig(character, rig).zones.head.air).toBeLessThan(0.25)
})

test('a head with two tails of hair takes hitboxes from the limbs, when every one is spoken for', async () => {
  const figure = createPerson()
  for (const x of [-1, 1]) figure.addSkinned('Skin', 'head', [0.15 * x, 1.64, -0.08], disc(0.03, 0.26))
  for (const [side, x] of Object.entries({ left: 0.1, right: -0.1 })) {
    figure.addBone(`${side}Toes`, `${side}Leg`, [x, 0.03, 0.07])
    figure.addSkinned('Skin', `${side}Toes`, [x, 0.03, 0.11], [0.12, 0.06, 0.08])
  }
  const character = await readCharacter(await figure.glb())
  // The figure has 11 parts, so one hitbox each would leave none to spare.
  const rig = fitRig(character, { maxHitboxes: 11 })
  expect(rig.hitboxes).toHaveLength(11)
  expect(rig.hitboxes.filter(({ zone }) => zone === 'head').length).toBeGreaterThan(1)
  const { head } = scoreRig(character, rig).zones
  expect(head.caught).toBeGreaterThan(0.97)
  expect(head.air).toBeLessThan(0.25)
})

const leftOut = async (figure) =>
  (await readCharacter(await figure.glb())).notes.flatMap((note) => note.match(/^Left out the \w+ "(.*?)"/)?.[1] ?? [])

test('a hat that sticks out is left out, rigid or skinned, but a helmet and hair are head', async () => {
  const figure = createPerson()
  figure.addRigid('Cone.001', 'head', [0, 1.9, 0], new ConeGeometry(0.4, 0.25))
  figure.addSkinned('Witch_Hat', 'head', [0, 1.78, 0], disc(0.35, 0.02))
  figure.addRigid('Helmet', 'head', [0, 1.72, 0], ball(0.11))
  figure.addRigid('Hair', 'head', [0, 1.86, -0.08], ball(0.25))
  expect(await leftOut(figure)).toEqual(['Cone.001', 'Witch_Hat'])
})

test('a rigid head on a skinned stump of neck is no hat', async () => {
  const figure = createFigure({ bare: ['head'] })
  figure.addSkinned('Skin', 'head', [0, 1.51, 0], disc(0.045, 0.03))
  figure.addRigid('Sphere', 'head', [0, 1.65, 0], ball(0.13))
  expect(await leftOut(figure)).toEqual([])
})

const BOOK = [
  [0.85, 1.4, 0.1],
  [0.06, 0.3, 0.22],
]
const NAMELESS = Object.fromEntries(rigOn().bones.map((bone, index) => [bone, `Bone.00${index}`]))

test.each([
  ['rigid, on a bone of its own', {}, (figure) => figure.addRigid('Tome', 'xq7', ...BOOK), 'Tome'],
  ['a skinned mesh of its own', {}, (figure) => figure.addSkinned('Tome', 'leftHand', ...BOOK), 'Tome'],
  ["part of the body's mesh", {}, (figure) => figure.addSkinned('Skin', 'xq7', ...BOOK), 'xq7'],
  ['in a figure of rigid parts', { rigid: true }, (figure) => figure.addRigid('Tome', 'xq7', ...BOOK), 'Tome'],
  [
    'on a skeleton with no telling names',
    { names: NAMELESS },
    (figure) => figure.addRigid('Tome', 'xq7', ...BOOK),
    'Tome',
  ],
  ['larger than the figure', {}, (figure) => figure.addRigid('Tome', 'xq7', [1, 1.4, 0], [0.2, 2, 2]), 'Tome'],
])('a book in a hand is left out when it is %s', async (_, options, hold, name) => {
  const figure = createFigure(options)
  figure.addBone('xq7', 'leftHand', [0.8, 1.4, 0])
  hold(figure)
  expect(await leftOut(figure)).toEqual([name])
})

test('a glove, and a finger with an odd name, are hand', async () => {
  const figure = createFigure()
  figure.addSkinned('Object_7', 'leftHand', [0.78, 1.4, 0], [0.17, 0.09, 0.13])
  figure.addBone('xq7', 'leftHand', [0.86, 1.4, 0])
  figure.addSkinned('Skin', 'xq7', [0.92, 1.4, 0], [0.12, 0.02, 0.02])
  expect(await leftOut(figure)).toEqual([])
})

test("a zone's score shows a lost head that the total hides", async () => {
  const character = await readCharacter(await createFigure().glb())
  const rig = fitRig(character, { maxHitboxes: 9 })
  const head = rig.hitboxes.find(({ zone }) => zone === 'head')
  head.halfExtents = [0.05, 0.075, 0.06]
  const { caught, zones } = scoreRig(character, rig)
  expect(caught).toBeGreaterThan(0.9)
  expect(zones.head).toEqual({ caught: expect.closeTo(0.25, 1), air: 0 })
  expect(Object.keys(zones)).toEqual(['body', 'head', 'arm', 'leg'])
})
