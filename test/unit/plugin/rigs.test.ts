import { readFileSync } from 'node:fs'
import { addEntity } from 'bitecs'
import { type HumanoidOptions, humanoid, type Vec3 } from 'bitecs-rewind'
import { describe, expect, test } from 'vitest'
import { BALL, box, createGame, ORIGIN, rigOf, sphere } from './game.ts'

// Games have files like this one on disk. Never edit it: add another for a new version.
test('a rig file of version 1 opens, and means what it always did', () => {
  const { world, runTo, rewind } = createGame()
  const file = JSON.parse(readFileSync(new URL('./fixtures/rig-version-1.json', import.meta.url), 'utf8'))
  const pose = [1, 1.6, 5].flatMap((y) => [0, y, 0, 0, 0, 0, 1])
  rewind.track(
    addEntity(world),
    rewind.defineRig(file, (_, out) => out.set(pose)),
  )
  runTo(0)
  const hitAt = (x: number, y: number, z: number) => {
    const { bone, zone, material, distance } = rewind.raycast(0, [x, y, z], [0, 0, -z]) ?? {}
    return [bone, zone, material, distance?.toFixed(3)].join(' ')
  }
  expect([hitAt(0, 1.7, 5), hitAt(0, 1.3, 5), hitAt(0, 1.3, -5), hitAt(0.78, 1, 5)]).toEqual([
    'head head flesh 4.890',
    'hips body flesh 4.830',
    'hips pack flesh 4.600',
    'hips shield armor 4.970',
  ])
})

describe('a wrong rig throws at once, naming the field and the remedy', () => {
  const ball = sphere('body', 1)
  test.each([
    ['a later version', { ...BALL, version: 2 }, /"version" in the rig is 2. It must be 1/],
    ['no hitboxes', rigOf(), /"hitboxes" .* a list of 1 to 1024/],
    ['too many hitboxes', rigOf(...Array(1025).fill(ball)), /"hitboxes" .* a list of 1025/],
    ['a bone twice', { ...BALL, bones: ['root', 'root'] }, /"root" twice/],
    ['an unknown bone', rigOf(ball, { ...ball, bone: 'Hed' }), /hitbox 1 names the bone "Hed".*Its bones are: root/],
    [
      'an unknown shape',
      rigOf({ ...ball, shape: 'cone' } as never),
      /"hitboxes.0.shape" .*"sphere", "capsule" or "box"/,
    ],
    ['a radius of 0', rigOf(sphere('body', 0)), /"hitboxes.0.radius" .* above 0/],
    ['a centre in 2D', rigOf(sphere('body', 1, [0, 0] as never)), /"hitboxes.0.center" .* three numbers/],
    ['NaN', rigOf(box('body', [1, NaN, 1])), /"hitboxes.0.halfExtents.1" .* is NaN/],
    ['a misspelt key', rigOf({ ...ball, materal: 'armor' } as never), /"hitboxes.0.materal" .* unknown.*material/],
    ['Euler angles', rigOf({ ...box('body', [1, 1, 1]), rotation: [0, 90, 0] } as never), /rotation" .* a quaternion/],
    ['text that was never parsed', '{"version":1}', /the rig is .* It must be an object/],
  ])('%s', (_, rig, message) => {
    expect(() => createGame().rewind.defineRig(rig as never, () => {})).toThrow(message)
  })

  test('no pose writer', () => {
    expect(() => createGame().rewind.defineRig(BALL, undefined as never)).toThrow(/pose writer is missing/)
  })
})

test('a rig is copied, so later edits to the object change nothing', () => {
  const { spawn, runTo, look } = createGame()
  const center: Vec3 = [0, 0, 0]
  const rig = rigOf(sphere('body', 0.5, center))
  spawn([0, 0, 10], rig)
  center[0] = 9
  rig.hitboxes[0].zone = 'head'
  runTo(0)
  expect(look(0, 0)?.zone).toBe('body')
})

test('a capsule whose ends are the same point is a ball', () => {
  const { spawn, runTo, look } = createGame()
  spawn([0, 0, 10], rigOf({ bone: 'root', zone: 'body', shape: 'capsule', from: ORIGIN, to: ORIGIN, radius: 0.5 }))
  runTo(0)
  expect(look(0, 0.3)?.distance).toBeCloseTo(8.6, 4)
})

describe('humanoid', () => {
  const rows: [HumanoidOptions, up: Vec3, side: Vec3, forward: Vec3][] = [
    [{ height: 1.8 }, [0, 1, 0], [1, 0, 0], [0, 0, 1]],
    [{ height: 72, up: 'z' }, [0, 0, 1], [1, 0, 0], [0, 1, 0]],
    [{ height: 180, up: 'z', forward: 'x' }, [0, 0, 1], [0, 1, 0], [1, 0, 0]],
    [{ height: 48, up: '-y', origin: 'center' }, [0, -1, 0], [1, 0, 0], [0, 0, 1]],
  ]

  test.each(rows)('%j is as tall as asked, with its zones in their places', (options, up, side, forward) => {
    const { spawn, runTo, rewind } = createGame()
    const eid = spawn(ORIGIN, JSON.parse(JSON.stringify(humanoid(options))))
    runTo(0)
    const base = options.origin === 'center' ? 0.5 : 0
    const zoneAt = ([across, level]: number[]) => {
      const origin = ORIGIN.map(
        (_, axis) => (up[axis] * (level - base) + side[axis] * across - forward[axis]) * options.height,
      )
      return rewind.raycast(0, origin, forward)?.zone
    }
    const places = { head: [0, 0.99], body: [0, 0.65], arm: [0.14, 0.6], leg: [-0.045, 0.01] }
    expect(Object.values(places).map(zoneAt)).toEqual(Object.keys(places))
    expect([zoneAt([0, 1.01]), zoneAt([0.045, -0.01]), zoneAt([0.25, 0.6])]).toEqual([undefined, undefined, undefined])
    expect(rewind.extentOf(eid) / options.height).toBeCloseTo(1, 4)
  })

  test('assumes no height, and refuses axes that clash', () => {
    expect(() => humanoid({} as never)).toThrow(/"height" .* is missing/)
    expect(() => humanoid({ height: 1, up: '-x', forward: 'x' })).toThrow(/"up" and "forward"/)
  })
})
