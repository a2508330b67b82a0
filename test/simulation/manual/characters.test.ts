// Runs every sample of the page on characters.
import { NullEngine } from '@babylonjs/core/Engines/nullEngine.js'
import { ImportMeshAsync } from '@babylonjs/core/Loading/sceneLoader.js'
import { Quaternion } from '@babylonjs/core/Maths/math.vector.js'
import { Logger } from '@babylonjs/core/Misc/logger.js'
import { Scene as BabylonScene } from '@babylonjs/core/scene.js'
import '@babylonjs/loaders/glTF/2.0/glTFLoader.js'
import { addEntity } from 'bitecs'
import * as plugin from 'bitecs-rewind'
import { readRig, readSkeleton } from 'bitecs-rewind/gltf'
import { Matrix4, Scene, Vector3 } from 'three'
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js'
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js'
import { expect, test } from 'vitest'
import { clipFiles, modelFile } from '../../../demo/character/assets.ts'
import { compare, expectClose, poseOf } from '../../unit/clips/oracle.ts'
import { createFigure, rigOn } from '../../unit/gltf/figure.ts'
import { samplesOf } from '../../unit/manual/samples.ts'
import { createGame } from '../../unit/plugin/game.ts'

const run = samplesOf('characters')

/** The mannequin stands in for the page's files. Its clips take the names that the page plays. */
const standIns = { idle: 'idle', run: 'run', reload: 'jump', flinch: 'land', death: 'roll' }
const filesOf = (names) => Object.fromEntries(names.map((name) => [name, clipFiles[standIns[name]]]))

class MannequinLoader extends GLTFLoader {
  parseFile = (file) => this.setMeshoptDecoder(MeshoptDecoder).parseAsync(file.buffer, '')
  async loadAsync(path) {
    if (path === 'run.glb') return this.parseFile(clipFiles.run)
    const hero = await this.parseFile(modelFile)
    for (const [name, file] of Object.entries(filesOf(['idle', 'reload', 'flinch', 'death'])))
      hero.animations.push(Object.assign((await this.parseFile(file)).animations[0], { name }))
    return hero
  }
}

test("a character's head is where three.js draws it", async () => {
  const { controls, Animation, Look } = await run('createAnimation(')
  const rig = await readRig('demo/character/rig.json')
  const skeleton = await readSkeleton(modelFile, { clips: filesOf(Object.keys(standIns)) })
  const { rewind, world, runTo } = createGame()
  const eid = addEntity(world)
  Look.lean[eid] = 0.5
  const declared = { rewind, controls, Animation, eid, isMoving: true, isReloading: true }
  await run('playClip(', declared, { 'bitecs-rewind/gltf': { readRig: () => rig, readSkeleton: () => skeleton } })
  runTo(10)

  const loader = { 'three/addons/loaders/GLTFLoader.js': { GLTFLoader: MannequinLoader } }
  const { character } = await run('animateCharacter(', { rig, controls, scene: new Scene(), eid }, loader)
  const drawn = character.bones[rig.bones.indexOf('head')].getWorldPosition(new Vector3())
  expect(Math.abs(drawn.x)).toBeGreaterThan(0.1)
  expect(rewind.boneAt(10, eid, 'head').position).toEqual(drawn.toArray().map((value) => expect.closeTo(value, 3)))
})

test("a blend by the game's own columns follows its weight", async () => {
  const Gait = { slow: [0, 0], fast: [1, 1], phase: [0.3, 0.3], blend: [0, 1] }
  const root = (_, out) => out.set([0, 0, 0, 0, 0, 0, 1])
  const { controls } = await run('Gait.blend', { root, Gait })
  const rig = await readRig('demo/character/rig.json')
  const write = plugin.poseFromClips(rig, await readSkeleton(modelFile, { clips: clipFiles }), controls)
  const [walking, running] = [0, 1].map(() => new Float32Array(7 * rig.bones.length))
  write(0, walking)
  write(1, running)
  expect(Math.abs(walking[1] - running[1])).toBeGreaterThan(0.01)
})

test("Babylon.js draws the server's pose through fades, a masked layer and a pitch", async () => {
  const figure = createFigure({ armatureScale: 100, armatureTurn: -Math.PI / 2 })
  figure.addClip('idle', { seed: 1 })
  figure.addClip('run', { seed: 2, turn: 1 })
  figure.addClip('reload', { seed: 3, turn: 1 })
  figure.addClip('wave', { seed: 4, only: ['leftArm'], interpolation: 'STEP' })
  const glb = await figure.glb()
  const moves = {
    clips: ['idle', 'run', 'reload', 'wave'],
    once: ['reload'],
    layers: { body: {}, arms: { mask: ['chest'] } },
  }
  const animation = plugin.createAnimation(moves, 1)
  const root = plugin.poseFromColumns({ x: [0], y: [0], z: [0] })
  const controls = { root, animation, yaw: [0.8], pitch: [0], aim: { chest: 0.6, head: 0.4 } }
  const rig = rigOn()
  const write = plugin.poseFromClips(rig, await readSkeleton(glb), controls)

  Logger.LogLevels = Logger.WarningLogLevel
  const engine = new NullEngine()
  const scene = new BabylonScene(engine)
  scene.useRightHandedSystem = true
  const options = { pluginExtension: '.glb', pluginOptions: { gltf: { skipMaterials: true } } }
  const { meshes, animationGroups } = await ImportMeshAsync(glb, scene, options)
  const [model] = meshes
  model.rotationQuaternion = Quaternion.FromEulerAngles(0, 0.8, 0)
  model.computeWorldMatrix(true)
  const { pose } = await run('createClipReader(', { controls, model, groups: animationGroups })

  const plays = {
    0: ['idle'],
    10: ['run', { fadeMs: 400 }],
    20: ['idle', { fadeMs: 300, speed: 2 }],
    25: ['reload', { layer: 'arms', fadeMs: 300 }],
    35: ['wave', { layer: 'arms' }],
    60: ['reload', { layer: 'arms' }],
    70: ['reload', { layer: 'arms', restart: true }],
    160: [null, { layer: 'arms' }],
  }
  const worst = { millimetres: 0, degrees: 0 }
  for (let tick = 0; tick < 180; tick++) {
    if (plays[tick]) plugin.playClip(animation, 0, ...plays[tick])
    plugin.advanceAnimation(animation, 0, 1000 / 60)
    controls.pitch[0] = Math.sin(tick / 10)
    pose(0)
    const drawn = rig.bones.map((name) => ({
      matrixWorld: new Matrix4().fromArray(scene.getTransformNodeByName(name).getWorldMatrix().asArray()),
    }))
    compare(poseOf(write, rig), drawn, worst)
  }
  engine.dispose()
  expectClose(worst)
})
