import { Document, NodeIO } from '@gltf-transform/core'
import { ALL_EXTENSIONS } from '@gltf-transform/extensions'
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'
import { BoxGeometry, Euler, Matrix4, Quaternion } from 'three'

/** Seeded numbers from `low` to `high`. */
export function seeded(seed) {
  const generator = xoroshiro128plus(seed)
  return (low = 0, high = 1) => low + (high - low) * uniformFloat64(generator)
}

// A figure of boxes, 1.8 m tall: name, parent, where its joint is, and the centre and size of its box.
const LIMBS = [
  ['hips', null, [0, 0.9, 0], [0, 1, 0], [0.36, 0.2, 0.2]],
  ['chest', 'hips', [0, 1.1, 0], [0, 1.3, 0], [0.4, 0.4, 0.24]],
  ['head', 'chest', [0, 1.5, 0], [0, 1.65, 0], [0.2, 0.3, 0.24]],
  ...Object.entries({ left: 1, right: -1 }).flatMap(([side, x]) => [
    [`${side}Arm`, 'chest', [0.2 * x, 1.4, 0], [0.45 * x, 1.4, 0], [0.5, 0.1, 0.1]],
    [`${side}Hand`, `${side}Arm`, [0.7 * x, 1.4, 0], [0.78 * x, 1.4, 0], [0.16, 0.08, 0.12]],
    [`${side}Leg`, 'hips', [0.1 * x, 0.9, 0], [0.1 * x, 0.45, 0], [0.14, 0.9, 0.14]],
  ]),
]

/**
 * Builds the figure. `unit` is the file's units to a metre. Its armature has the scale `armatureScale` and is turned
 * by `armatureTurn` about X, and its bones make up for both, as an exporter's do. The bones in `bare` get no box.
 */
export function createFigure({
  rigid = false,
  unit = 1,
  armatureScale = 1,
  armatureTurn = 0,
  names = {},
  bare = [],
} = {}) {
  const document = new Document()
  const buffer = document.createBuffer()
  const accessor = (type, array) => document.createAccessor().setType(type).setArray(array).setBuffer(buffer)
  const armature = document
    .createNode('Armature')
    .setScale([armatureScale, armatureScale, armatureScale])
    .setRotation([Math.sin(armatureTurn / 2), 0, 0, Math.cos(armatureTurn / 2)])
  const scene = document.createScene().addChild(armature)
  document.getRoot().setDefaultScene(scene)
  const bones = {}
  const intoFrameOf = (node) => new Matrix4().fromArray(node.getWorldMatrix()).invert()
  // A size is that of a box, or any geometry.
  const geometryOf = (center, size) =>
    (Array.isArray(size) ? new BoxGeometry(...size) : size).translate(...center).scale(unit, unit, unit)
  const primitiveOf = (geometry) =>
    document
      .createPrimitive()
      .setAttribute('POSITION', accessor('VEC3', geometry.attributes.position.array))
      .setIndices(accessor('SCALAR', geometry.index.array))
  const skin = rigid ? null : document.createSkin().setInverseBindMatrices(accessor('MAT4', new Float32Array(0)))

  function addBone(key, parentKey, place) {
    const parent = bones[parentKey] ?? armature
    const world = new Matrix4()
      .makeScale(armatureScale, armatureScale, armatureScale)
      .setPosition(...place.map((at) => at * unit))
    bones[key] = document.createNode(names[key] ?? key).setMatrix(intoFrameOf(parent).multiply(world).toArray())
    parent.addChild(bones[key])
    const inverses = skin?.addJoint(bones[key]).getInverseBindMatrices()
    inverses?.setArray(Float32Array.of(...inverses.getArray(), ...intoFrameOf(bones[key]).toArray()))
  }

  function addRigid(name, key, center, size) {
    const parent = bones[key] ?? armature
    const mesh = document
      .createMesh()
      .addPrimitive(primitiveOf(geometryOf(center, size).applyMatrix4(intoFrameOf(parent))))
    parent.addChild(document.createNode(name).setMesh(mesh))
  }

  /** Adds a box to the skinned mesh of this name. */
  function addSkinned(name, key, center, size) {
    const joint = skin.listJoints().indexOf(bones[key])
    const geometry = geometryOf(center, size)
    const length = 4 * geometry.attributes.position.count
    const primitive = primitiveOf(geometry)
      .setAttribute(
        'JOINTS_0',
        accessor(
          'VEC4',
          Uint8Array.from({ length }, (_, at) => (at % 4 ? 0 : joint)),
        ),
      )
      .setAttribute(
        'WEIGHTS_0',
        accessor(
          'VEC4',
          Float32Array.from({ length }, (_, at) => (at % 4 ? 0 : 1)),
        ),
      )
    const node =
      scene.listChildren().find((child) => child.getName() === name) ??
      document.createNode(name).setMesh(document.createMesh()).setSkin(skin)
    scene.addChild(node)
    node.getMesh().addPrimitive(primitive)
  }

  /** Adds a clip of random keys at uneven times. `scaling` is "even" or "uneven" if it should scale the bones too. */
  function addClip(name, { interpolation = 'LINEAR', seed = 1, turn = 0.5, only = Object.keys(bones), scaling } = {}) {
    const random = seeded(seed)
    const animation = document.createAnimation(name)
    const makers = {
      rotation: (node) =>
        new Quaternion(...node.getRotation())
          .multiply(
            new Quaternion().setFromEuler(new Euler(random(-turn, turn), random(-turn, turn), random(-turn, turn))),
          )
          .toArray(),
      translation: (node) => node.getTranslation().map((at) => at + (random(-0.02, 0.02) * unit) / armatureScale),
      scale: () => (scaling === 'even' ? Array(3).fill(random(0.8, 1.2)) : [0, 1, 2].map(() => random(0.8, 1.2))),
    }
    for (const node of only.map((key) => bones[key])) {
      for (const path of scaling ? ['rotation', 'translation', 'scale'] : ['rotation', 'translation']) {
        const times = [random(0, 0.1), random(0.2, 0.4), random(0.5, 0.7), random(0.8, 1.2)]
        const values = times.flatMap((_, key) => {
          // A rotation and its negation are the same turn, and exporters write either.
          const sign = path === 'rotation' && interpolation === 'LINEAR' && key % 2 ? -1 : 1
          const value = makers[path](node).map((part) => part * sign)
          const slope =
            path === 'translation' ? (0.2 * unit) / armatureScale : scaling === 'even' && path === 'scale' ? 0 : 0.3
          const tangent = () => value.map(() => random(-slope, slope))
          return interpolation === 'CUBICSPLINE' ? [...tangent(), ...value, ...tangent()] : value
        })
        const sampler = document
          .createAnimationSampler()
          .setInterpolation(interpolation)
          .setInput(accessor('SCALAR', Float32Array.from(times)))
          .setOutput(accessor(path === 'rotation' ? 'VEC4' : 'VEC3', Float32Array.from(values)))
        const channel = document.createAnimationChannel().setSampler(sampler).setTargetNode(node).setTargetPath(path)
        animation.addSampler(sampler).addChannel(channel)
      }
    }
  }

  for (const [key, parent, place, center, size] of LIMBS) {
    addBone(key, parent, place)
    if (bare.includes(key)) continue
    if (rigid) addRigid(names[key] ?? key, key, center, size)
    else addSkinned('Skin', key, center, size)
  }
  const io = new NodeIO().registerExtensions(ALL_EXTENSIONS)
  return { document, io, bones, addBone, addRigid, addSkinned, addClip, glb: () => io.writeBinary(document) }
}

/** A rig with a ball on each of these bones. */
export const rigOn = (bones = LIMBS.map(([name]) => name)) => ({
  version: 1,
  bones,
  hitboxes: bones.map((bone) => ({ bone, zone: 'body', shape: 'sphere', center: [0, 0, 0], radius: 0.1 })),
})
