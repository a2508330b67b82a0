// The oracle is the client's own world: a shot is aimed at a point worked out from the columns that it drew.
import { addComponent, addEntity, removeEntity } from 'bitecs'
import { judgeAgain, recordShots } from 'bitecs-rewind/debug'
import { defineProtocol } from 'bitecs-rewind/net'
import { describe, expect, test } from 'vitest'
import { createComponents, createGame, seeded, TICK_MS, tap } from './game.ts'

const ARM = 0.5
const TIP = 0.02
const LOSSY = { upMs: 30, downMs: 30, jitterMs: 8, loss: 0.05 }

/** A trunk, and a tip of 2 cm on an arm that turns with `yaw`. `clip` raises it in steps. */
const rig = {
  version: 1,
  bones: ['trunk', 'tip'],
  hitboxes: [
    { bone: 'trunk', zone: 'body', shape: 'capsule', from: [0, -2.4, 0], to: [0, -0.6, 0], radius: 0.2 },
    { bone: 'tip', zone: 'head', shape: 'sphere', center: [0, 0, 0], radius: TIP },
  ],
}

const tipOf = ({ Position, Look }, eid) => [
  Position.x[eid] + ARM * Math.cos(Look.yaw[eid]),
  Position.y[eid] + 0.2 * Look.clip[eid],
  Position.z[eid] + ARM * Math.sin(Look.yaw[eid]),
]

const writerOf = (components) => (eid, out) => {
  const { x, y, z } = components.Position
  out.set([x[eid], y[eid], z[eid], 0, 0, 0, 1, ...tipOf(components, eid), 0, 0, 0, 1])
}

/** A target that swerves, flicks and changes clip at random, 20 away from a player. */
async function duel({ link = LOSSY, writer = writerOf, hitboxes = rig.hitboxes, more = {}, ...options } = {}) {
  const game = await createGame(options)
  const { Position, Look } = game.components
  const target = game.spawn(0, 3, 20)
  addComponent(game.world, target, Look)
  game.rewind.track(target, game.rewind.defineRig({ ...rig, hitboxes }, writer(game.components)))
  const random = seeded(3)
  let speed = 0.1
  const fight = () => {
    if (random() < 0.1 || Position.x[target] * Math.sign(speed) > 4) speed *= -1
    if (random() < 0.1) Look.yaw[target] += 3 * (random() - 0.5)
    if (random() < 0.1) Look.clip[target] = Math.floor(3 * random())
    Position.x[target] += speed
  }
  game.move = fight
  const player = await game.join(link, more)
  const drawnTip = () => tipOf(player.components, player.client.toClient(target))
  const towards = ([x, y, z]) => ({ origin: [0, 3, 0], direction: [x, y - 3, z] })
  /** Fires at the drawn tip on every fifth frame, and returns the share confirmed. */
  async function shoot(ms, above = 0) {
    let frames = 0
    const first = player.verdicts.length
    player.frame = () => {
      const [x, y, z] = drawnTip()
      if (++frames % 5 === 0) player.client.fire(towards([x, y + above, z]))
    }
    await game.run(ms)
    player.frame = () => {}
    await game.run(1000)
    const verdicts = player.verdicts.slice(first)
    expect(verdicts.length).toBeGreaterThan(ms / 100)
    return verdicts.filter(({ hits }) => hits[0]?.zone === 'head').length / verdicts.length
  }
  return { game, player, target, fight, drawnTip, towards, shoot }
}

describe('a shot meets the pose that was drawn', () => {
  test('to within 2 cm, through flicks, changes of clip and loss', async () => {
    const { shoot, game } = await duel()
    expect(await shoot(20_000)).toBe(1)
    expect(await shoot(5000, 1.1 * TIP)).toBe(0)
    expect(game.warnings).toEqual([])
  })

  test('when full packets leave the target out for longer than it takes to move half its extent', async () => {
    const { shoot, game, fight, target, player } = await duel({
      size: 700,
      bytesPerSecond: 6000,
      link: { upMs: 20, downMs: 20, loss: 0.02 },
    })
    const { x } = game.components.Position
    const crowd = Array.from({ length: 500 }, (_, index) => game.spawn(0, 50 + index))
    let ticks = 0
    let farthest = 0
    game.move = () => {
      fight()
      x[target] = 4 * Math.sin(++ticks / 30)
      for (const eid of crowd) x[eid] = Math.sin(ticks + eid)
      const truth = 4 * Math.sin((ticks - (game.clock.now() - player.client.viewTime) / TICK_MS) / 30)
      if (ticks > 180) farthest = Math.max(farthest, Math.abs(player.sees(target) - truth))
    }
    await game.run(3000)
    expect(await shoot(10_000)).toBe(1)
    expect(farthest).toBeGreaterThan(1.5)
  })

  test('when a limb is drawn outside the bounds of every record', async () => {
    const ball = { bone: 'trunk', zone: 'body', shape: 'sphere', center: [0, 0, 0], radius: 0.3 }
    const { shoot, game, target } = await duel({ link: { upMs: 20, downMs: 20 }, hitboxes: [ball, rig.hitboxes[1]] })
    const { Position, Look } = game.components
    Position.x[target] = 0
    Look.clip[target] = 2
    // The arm is only ever recorded in line with the shooter. Between two snapshots, it is drawn out to the side.
    game.move = (seconds) => Object.assign(Look.yaw, { [target]: 1.5 * Math.sign(Math.sin(40 * seconds)) })
    await game.run(1000)
    expect(await shoot(5000)).toBe(1)
  })

  test('when the target is pushed in the damage step', async () => {
    const { shoot, game, target } = await duel()
    game.move = () => {}
    game.afterHits = (seconds) => Object.assign(game.components.Position.x, { [target]: 3 * Math.sin(2 * seconds) })
    expect(await shoot(5000)).toBe(1)
  })

  test('when the target has been at rest for long, and as it sets off', async () => {
    const { shoot, game, fight } = await duel()
    game.move = (seconds) => seconds % 3 < 0.4 && fight()
    expect(await shoot(15_000)).toBe(1)
  })

  test("in every query of a connection's view, and the game's columns are left as they were", async () => {
    const { game, player, target, fight, drawnTip, towards } = await duel({ link: { upMs: 30, downMs: 30 } })
    const tips = []
    const found = []
    player.frame = () => player.client.input({ step: 0, count: tips.push(drawnTip()) - 1 })
    game.move = () => {
      fight()
      const { rewind, components } = game
      const before = tipOf(components, target)
      for (const input of player.connection.inputs) {
        const view = player.connection.view(input)
        const tip = tips[input.count]
        const { origin, direction } = towards(tip)
        const [x, y, z] = tip
        found.push(
          rewind.raycast(view, origin, direction)?.zone,
          rewind.sweepSphere(view, origin, direction, 0.001)?.zone,
          rewind.overlapSphere(view, tip, 0.001)[0]?.zone,
          rewind.catchUp(view, [x, y + 0.03, z], [0, -1000, 0], { range: 0.03 })?.hit?.zone,
          Math.hypot(...rewind.boneAt(view, target, 'tip').position.map((part, axis) => part - tip[axis])) < 1e-4 &&
            'head',
        )
      }
      expect(tipOf(components, target)).toEqual(before)
    }
    await game.run(3000)
    expect(found.length).toBeGreaterThan(800)
    // A projectile meets the world of 2 ms on, so a fast tip can slip from under it.
    expect(found.filter((zone, index) => zone !== 'head' && index % 5 !== 3)).toEqual([])
    expect(
      found.filter((zone, index) => zone === 'head' && index % 5 === 3).length / (found.length / 5),
    ).toBeGreaterThan(0.8)
  })

  test('and its report holds that pose, and gives the same verdict again', async () => {
    const { game, shoot, target } = await duel()
    const { reports } = recordShots(game.rewind)
    await shoot(3000)
    for (const report of JSON.parse(JSON.stringify(reports))) {
      const { pose } = report.candidates.find(({ entity }) => entity === target).rewound
      const [hit] = report.verdict.hits
      expect(Math.hypot(...hit.point.map((part, axis) => part - pose[7 + axis]))).toBeCloseTo(TIP, 4)
      expect(judgeAgain(report).verdict).toEqual(report.verdict)
    }
    expect(reports.length).toBeGreaterThan(30)
  })
})

describe('a writer that reads something unreplicated', () => {
  /** It reads a copy, as it would a scene graph, which is brought up to date once a tick. */
  const throughCopy = (copy) => ({ writer: () => writerOf(copy) })

  test('is judged by its records on the drawn line, and the game is told once', async () => {
    const copy = createComponents()
    const { game, target, shoot } = await duel(throughCopy(copy))
    const { Position, Look } = game.components
    Look.yaw[target] = Look.clip[target] = 0
    let ticks = 0
    game.move = () => {
      Position.x[target] += ++ticks % 14 < 7 ? 0.1 : -0.1
      for (const axis of 'xyz') copy.Position[axis].set(Position[axis])
    }
    await game.run(500)
    expect(await shoot(5000)).toBe(1)
    expect(game.warnings).toEqual([
      expect.stringMatching(/entity 1 reads something that is not replicated.* "(trunk|tip)" [\d.]+ from/),
    ])
  })

  test('is found out on the tick on which it first moves, with no shot fired', async () => {
    const copy = createComponents()
    const { game, target } = await duel(throughCopy(copy))
    game.move = () => {}
    await game.run(1000)
    expect(game.warnings).toEqual([])
    copy.Look.yaw[target] = 1
    await game.run(TICK_MS)
    expect(game.warnings).toHaveLength(1)
  })

  test('only while its entity is dead, as a ragdoll does, is still posed as drawn', async () => {
    const fallen = { by: 0 }
    const writer = (components) => (eid, out) => {
      writerOf(components)(eid, out)
      out[8] -= fallen.by
    }
    const { game, target, fight, shoot } = await duel({ writer })
    game.rewind.kill(target)
    game.move = () => Object.assign(fallen, { by: fallen.by + 0.01 })
    await game.run(1000)
    game.move = fight
    fallen.by = 0
    game.rewind.respawn(target)
    await game.run(500)
    expect(await shoot(2000)).toBe(1)
    expect(game.warnings).toEqual([])
  })

  test('is moved along z when the position is x and z', async () => {
    const protocol = defineProtocol({
      name: 'flat',
      components: { Position: [{ fields: ['x', 'z'], blend: 'position', precision: 0.002 }] },
    })
    const [copy, columns, drawn] = [createComponents(), createComponents(), createComponents()]
    const { Position } = columns
    const game = await createGame({ protocol, columns, components: { Position }, sendRate: 15, viewDelayMs: 200 })
    const target = addEntity(game.world)
    addComponent(game.world, target, Position)
    game.rewind.track(target, game.rewind.defineRig(rig, writerOf(copy)))
    game.server.replicate(target)
    copy.Position.x[target] = Position.x[target] = 20
    copy.Position.y[target] = 3
    let ticks = 0
    game.move = () => {
      copy.Position.z[target] = Position.z[target] += ++ticks % 6 < 3 ? 0.1 : -0.1
    }
    const player = await game.join(LOSSY, { protocol, components: { Position: drawn.Position } })
    player.frame = () =>
      player.client.fire({ origin: [0, 3, 0], direction: [20.5, 0, drawn.Position.z[player.client.toClient(target)]] })
    await game.run(2000)
    expect(player.verdicts.length).toBeGreaterThan(90)
    expect(player.verdicts.filter(({ hits }) => hits[0]?.zone !== 'head')).toEqual([])
  })
})

test('keeping the past for watchers does not let a client be judged by an older picture', async () => {
  async function judgedPlaces(maxWatchMs) {
    let isDeaf = false
    const wrap = tap({ down: (bytes, pass) => isDeaf || pass(bytes) })
    const { game, player, target } = await duel({ maxWatchMs, link: { upMs: 5, downMs: 5 }, more: { wrap } })
    const places = []
    player.frame = () => player.client.input({ step: 0, count: 0 })
    game.move = (seconds) => {
      isDeaf = seconds > 2 && seconds < 4
      game.components.Position.x[target] = 3 * Math.sin(seconds)
      for (const input of player.connection.inputs)
        places.push(game.rewind.boneAt(player.connection.view(input), target, 'trunk').position[0])
    }
    await game.run(3500)
    return places
  }
  const places = await judgedPlaces(0)
  expect(places.length).toBeGreaterThan(100)
  expect(await judgedPlaces(5000)).toEqual(places)
})

test('a client that says it missed snapshots moves no hitbox by more than half the extent', async () => {
  let isDeaf = false
  let count = 0
  const wrap = tap({ down: (bytes, pass) => (isDeaf && ++count % 12 !== 0) || pass(bytes) })
  const { game, player, target } = await duel({
    viewDelayMs: 400,
    maxRewindMs: 900,
    link: { upMs: 5, downMs: 5 },
    more: { wrap },
  })
  const { Position, Look } = game.components
  const gaps = []
  isDeaf = true
  player.frame = () => player.client.input({ step: 0, count: 0 })
  game.move = (seconds) => {
    Position.x[target] = 3 * Math.sin(8 * seconds)
    Look.yaw[target] = 9 * seconds
    Look.clip[target] = 0
    for (const input of player.connection.inputs) {
      const view = player.connection.view(input)
      for (const bone of rig.bones) {
        const [judged, truth] = [view, view.time].map((when) => game.rewind.boneAt(when, target, bone).position)
        gaps.push(Math.hypot(...judged.map((part, axis) => part - truth[axis])))
      }
    }
  }
  await game.run(1000)
  gaps.length = 0
  await game.run(5000)
  // From the foot of the trunk to the top of the tip is 2.62.
  expect(Math.max(...gaps)).toBeCloseTo(1.31, 3)
})

describe('one record a tick', () => {
  test('a respawn in the damage step is never drawn part of the way', async () => {
    const game = await createGame()
    const eid = game.spawn()
    const player = await game.join(LOSSY)
    let ticks = 0
    game.afterHits = () => {
      if (++ticks % 21 !== 0) return
      game.components.Position.x[eid] = 3 - game.components.Position.x[eid]
      game.rewind.respawn(eid)
    }
    const seen = new Set()
    player.frame = () => seen.add(player.sees(eid))
    await game.run(5000)
    expect(seen).toEqual(new Set([0, 3]))
  })

  test('an entity with no hitboxes can be teleported', async () => {
    const game = await createGame()
    const eid = game.spawn()
    game.rewind.untrack(eid)
    const player = await game.join(LOSSY)
    let ticks = 0
    game.move = () => {
      if (++ticks % 21 !== 0) return
      game.components.Position.x[eid] = 50 - game.components.Position.x[eid]
      game.rewind.teleport(eid)
    }
    const seen = new Set()
    player.frame = () => seen.add(player.sees(eid))
    await game.run(5000)
    expect(seen).toEqual(new Set([0, 50]))
  })

  test('a runner who changes rig is drawn as smoothly as one who does not', async () => {
    const game = await createGame()
    const eid = game.spawn()
    const rigs = [1, game.rewind.defineRig(rig, writerOf(game.components))]
    let ticks = 0
    game.move = (seconds) => {
      game.components.Position.x[eid] = 5 * seconds
      game.rewind.track(eid, rigs[Math.floor(++ticks / 19) % 2])
    }
    const player = await game.join({ upMs: 20, downMs: 20 })
    let worst = 0
    player.frame = () => {
      worst = Math.max(worst, Math.abs(player.sees(eid) - player.client.viewTime / 200))
    }
    await game.run(5000)
    expect(worst).toBeLessThan(0.0012)
  })

  test('the game is not asked about an entity that it removed in the damage step', async () => {
    const gone = new Set()
    const asked = []
    const game = await createGame({ sendRate: 60, relevant: (_, eid) => !gone.has(eid) || asked.push(eid) })
    const eids = Array.from({ length: 10 }, () => game.spawn())
    const player = await game.join(LOSSY)
    game.afterHits = () => {
      const eid = eids.pop()
      if (eid) removeEntity(game.world, eid)
      gone.add(eid)
    }
    await game.run(1000)
    expect(asked).toEqual([])
    expect([...gone].filter((eid) => player.client.toClient(eid) !== undefined)).toEqual([])
  })
})
