// Runs every sample of the pages on queries, rigs, timing, walls and characters.
import { addEntity } from 'bitecs'
import * as plugin from 'bitecs-rewind'
import { readRig, readSkeleton } from 'bitecs-rewind/gltf'
import { Scene, Vector3 } from 'three'
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js'
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js'
import { expect, test } from 'vitest'
import { clipFiles, modelFile } from '../../../demo/character/assets.ts'
import { createComponents, protocol } from '../net/game.ts'
import { AHEAD, createGame, near, ORIGIN } from '../plugin/game.ts'
import { samplesOf } from './samples.ts'

const run = samplesOf('queries', 'rigs', 'timing', 'visibility', 'characters')

test('a stab reaches 1.5 and its radius, and a blast hurts less with distance', async () => {
  const { rewind, spawn, runTo } = createGame()
  const [player, close, far] = [spawn(ORIGIN), spawn([0, 0, 2.2]), spawn([3.5, 0, 0])]
  runTo(20)
  const health = new Float32Array(4).fill(100)
  const { stab, explode } = await run('overlapSphere', { rewind, health })
  const connection = { view: () => rewind.viewOf(player) }
  expect([stab(connection, {}, ORIGIN, AHEAD).entity, stab(connection, {}, ORIGIN, [1, 0, 0])]).toEqual([close, null])
  explode(ORIGIN)
  expect([health[player], health[far]]).toEqual(near(0, 50))
})

test('a humanoid in inches stands 72 high along z', async () => {
  const { rewind, spawn, runTo } = createGame()
  spawn(ORIGIN, (await run('humanoid(')).inInchesWithZUp)
  runTo(10)
  expect(rewind.raycast(10, [0, 0, 100], [0, 0, -1])).toMatchObject({ zone: 'head', point: near(0, 0, 72) })
})

test("over a game's own transport, a shot meets the target at its echo", async () => {
  const { rewind, spawn, spawnShooter, tick, clock } = createGame({ viewDelayMs: 100 })
  const shooter = spawnShooter({}, 50)
  spawn((ms) => [(ms - 820) / 20, 0, 10])
  const { onPacket } = await run('reportEcho', { rewind })
  while (clock.now < 1000) {
    tick()
    onPacket(shooter, { echo: Math.min(clock.now - 150, 810) })
  }
  onPacket(shooter, { echo: 850, shot: { origin: ORIGIN, direction: AHEAD, echo: 820 } })
  expect(tick()).toMatchObject([{ status: 'hit', time: 820 }])
})

test('the wooden wall stops a ray', async () => {
  const { walls } = await run('createWalls', { protocol, components: createComponents() })
  expect(walls.occluder([0, 1, 0], AHEAD, 100)).toMatchObject({ material: 'wood', distance: expect.closeTo(9.86) })
})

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
