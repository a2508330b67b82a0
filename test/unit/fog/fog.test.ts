import { removeEntity } from 'bitecs'
import { createWalls, humanoid, poseFromColumns } from 'bitecs-rewind'
import { defineProtocol } from 'bitecs-rewind/net'
import { expect, test } from 'vitest'
import { createGame } from '../net/game.ts'
import { behindWall, FLOOR, WALL } from './wall.ts'

test('one behind a wall is withheld, and one beside it is sent', async () => {
  const { game, isSent } = await behindWall()
  expect(await isSent()).toBe(false)
  expect(await isSent(game.spawn(12, 3, 20))).toBe(true)
})

test('a wall of tiles on a floor of tiles hides as well as a whole one', async () => {
  const tiles = Array.from({ length: 900 }, (_, index) => [(index % 30) - 15, Math.floor(index / 30)])
  const boxes = [
    ...tiles.map(([x, z]) => ({ center: [x, 0.9, z - 5], halfExtents: [0.5, 0.5, 0.5] })),
    ...tiles.slice(0, 180).map(([x, y]) => ({ center: [x, y + 1.9, 10], halfExtents: [0.5, 0.5, 0.1] })),
  ]
  expect(await (await behindWall({ boxes })).isSent()).toBe(false)
})

test.each([
  ['the wall is glass', { boxes: [FLOOR, { ...WALL, seeThrough: true }] }],
  ['a jump would clear the wall', { boxes: [FLOOR, { ...WALL, center: [0, 2.35, 10], halfExtents: [5, 0.95, 0.1] }] }],
  ['no floor stops a fall below the wall', { boxes: [WALL], link: { upMs: 50, downMs: 50 } }],
  [
    'the wall has a slit',
    { boxes: [FLOOR, ...[-2.51, 2.51].map((x) => ({ center: [x, 4.4, 10], halfExtents: [2.5, 3, 0.1] }))] },
  ],
  ['its steps can be heard', { fog: { showWithin: 21 } }],
  ['a camera far behind could see it', { fog: { cameraDistance: 10 } }],
  ['a dash could take the player round the wall', { fog: { maxSpeed: () => 150, maxRiseSpeed: 0 } }],
])('it is sent when %s', async (_, options) => {
  expect(await (await behindWall(options)).isSent(undefined, 3000)).toBe(true)
})

test.each([-0.7, -0.3, 0.2, 0.6])('it is sent when two slits line up only from %d to the side', async (aside) => {
  // The line through the slits runs from there to a little beside the enemy's middle.
  const boxes = [5, 15].flatMap((z) => {
    const slit = aside + (z / 20) * (0.15 - aside)
    return [-1, 1].map((side) => ({ center: [slit + 10.02 * side, 4.4, z], halfExtents: [10, 3, 0.01] }))
  })
  const link = { upMs: 50, downMs: 50 }
  expect(await (await behindWall({ boxes: [FLOOR, ...boxes], link })).isSent()).toBe(true)
})

test.each([
  ['a teammate', {}, () => ({ team: 1 }), true],
  ['a teammate, with showTeam off', { showTeam: false }, () => ({ team: 1 }), false],
  ['one of another team', {}, () => ({ team: 2 }), false],
  ['one that the player owns', { showTeam: false }, (owner) => ({ owner }), true],
  ['one that is sent everywhere', {}, () => ({ everywhere: true }), true],
])('%s', async (_, fog, optionsFor, expected) => {
  const { game, enemy, player, isSent } = await behindWall({ fog })
  game.server.replicate(player.connection.entity, { team: 1 })
  game.server.replicate(enemy, optionsFor(player.connection))
  expect(await isSent()).toBe(expected)
})

test('fog, interest and relevant each withhold their own', async () => {
  const vetoed = new Set()
  const { game, enemy, isSent } = await behindWall({ interest: { radius: 30 }, relevant: (_, eid) => !vetoed.has(eid) })
  const [far, secret, plain] = [-50, -10, -11].map((z) => game.spawn(0, 3, z))
  vetoed.add(secret)
  const sent = []
  for (const eid of [enemy, far, secret, plain]) sent.push(await isSent(eid))
  expect(sent).toEqual([false, false, false, true])
})

test('a wall of two triangles hides as a box does', async () => {
  const sheet = { positions: [-5, 1, 10, 5, 1, 10, 5, 8, 10, -5, 8, 10], indices: [0, 1, 2, 0, 2, 3] }
  const { game, isSent } = await behindWall({ boxes: [FLOOR, sheet] })
  expect([await isSent(), await isSent(game.spawn(12, 3, 20))]).toEqual([false, true])
})

test.each(['maxSpeed', 'maxRiseSpeed', 'cameraDistance'])('%s may differ by entity and by moment', async (option) => {
  const values = new Map()
  const aheads = []
  const limit = (eid, aheadMs) => aheads.push(aheadMs) && (values.get(eid) ?? 0)
  const { own, enemy, isSent } = await behindWall({ fog: { [option]: limit } })
  values.set(enemy, 150)
  expect(await isSent()).toBe(false)
  values.set(own, 150)
  expect(await isSent()).toBe(true)
  values.set(own, 0)
  expect(await isSent()).toBe(false)
  // The round trip is 50 ms, and a snapshot comes every 33.
  expect(aheads.at(-1)).toBeGreaterThan(83)
  expect(aheads.at(-1)).toBeLessThan(150)
})

test.each([
  ['throws', () => JSON.parse('{'), true],
  ['gives NaN', () => NaN, false],
  ['gives Infinity', () => Infinity, false],
  ['gives nothing', () => undefined, false],
])('a function that %s opens nothing, and blinds nobody', async (_, broken, isReported) => {
  const { game, isSent } = await behindWall({ fog: { maxSpeed: broken, cameraDistance: broken, smoke: broken } })
  expect([await isSent(), await isSent(game.spawn(12, 3, 20))]).toEqual([false, true])
  expect(game.errors.length > 0).toBe(isReported)
})

test('smoke hides an enemy while it lasts, and bullets go through it', async () => {
  const clouds = [{ center: [0, 3, 10], radius: 3 }]
  const { game, enemy, own, isSent } = await behindWall({ boxes: [FLOOR], fog: { smoke: () => clouds } })
  expect(await isSent()).toBe(false)
  game.rewind.fire(own, { origin: [0, 3, 0], direction: [0, 0, 1] })
  await game.run(100)
  expect(game.results.map(({ hits }) => hits[0].entity)).toEqual([enemy])
  clouds.pop()
  expect(await isSent(enemy, 100)).toBe(true)
})

test('an enemy who runs out is drawn from its first step in sight, where it was at the time drawn', async () => {
  const { game, enemy, player, x } = await behindWall()
  const startedAt = game.rewind.time
  game.move = () => (x[enemy] += 0.1)
  const frames = []
  player.frame = () => frames.push([(player.client.viewTime - startedAt) * 0.006, player.sees(enemy)])
  await game.run(2500)
  // Its shoulder clears the wall at 9.9.
  expect(frames.filter(([truth, drawn]) => truth > 9.8 && drawn === undefined)).toEqual([])
  expect(frames.filter(([truth, drawn]) => truth < 7.5 && drawn !== undefined)).toEqual([])
  expect(frames.filter(([truth, drawn]) => Math.abs(truth - drawn) > 0.02)).toEqual([])
})

test('a rider is sent what it sees from its carrier, which it draws a view delay late', async () => {
  const { game, enemy, own, player, x } = await behindWall({ fog: { maxSpeed: 1 } })
  const train = game.spawn(40, 1, 0)
  game.rewind.untrack(train)
  x[own] = 40
  game.rewind.teleport(own)
  game.server.attach(own, train)
  x[enemy] = -1000
  game.rewind.teleport(enemy)
  await game.run(500)
  // The train runs behind the wall, and the enemy appears when it is behind it on the server but not yet on the page.
  let hasAppeared = false
  game.move = () => {
    x[own] = x[train] = Math.max(x[train] - 1, 0)
    if (x[own] > 7 || hasAppeared) return
    hasAppeared = true
    x[enemy] = 0
    game.rewind.teleport(enemy)
  }
  const places = new Set()
  player.frame = () => places.add(player.sees(enemy))
  await game.run(1500)
  expect([places.has(0), player.sees(enemy)]).toEqual([true, undefined])
})

test('in a room of 40, which is looked at less often, an enemy who runs out is still on time', async () => {
  const { game, enemy, player, x } = await behindWall()
  for (let count = 0; count < 38; count++) game.spawn(0, 3, 30)
  const startedAt = game.rewind.time
  game.move = () => (x[enemy] += 0.1)
  let first: number
  player.frame = () => (first ??= player.sees(enemy) && (player.client.viewTime - startedAt) * 0.006)
  await game.run(2500)
  expect(first).toBeGreaterThan(7.5)
  expect(first).toBeLessThan(9.8)
})

test('a player who teleports round the wall sees the enemy in its first frame there', async () => {
  const { game, enemy, player, isSent, z } = await behindWall()
  expect(await isSent()).toBe(false)
  const own = player.connection.entity
  z[own] = 15
  game.rewind.teleport(own)
  const frames = new Set()
  player.frame = () => frames.add(`${player.sees(own, 'Position', 'z')} ${player.sees(enemy, 'Position', 'z')}`)
  await game.run(500)
  expect([...frames]).toEqual(['0 undefined', '15 20'])
})

test('a viewpoint takes the place of the body, and with neither nobody is sent', async () => {
  const { game, player, isSent } = await behindWall()
  player.connection.viewpoint = [0, 3, 15]
  expect(await isSent()).toBe(true)
  removeEntity(game.world, player.connection.entity)
  expect(await isSent()).toBe(true)
  player.connection.viewpoint = [0, 3, 1]
  expect(await isSent()).toBe(false)
  player.connection.viewpoint = [0, 3, 15]
  expect(await isSent()).toBe(true)
  player.connection.viewpoint = undefined
  expect(await isSent()).toBe(false)
})

test('a gate hides while it is shut, and the enemy is there before it has slid clear', async () => {
  const { game, enemy, player, isSent, x } = await behindWall({ boxes: [FLOOR] })
  const gate = game.spawn(0, 4, 10)
  const hitboxes = [{ bone: 'gate', zone: 'gate', shape: 'box', center: [0, 0, 0], halfExtents: [4, 4, 0.1] }]
  const rig = game.rewind.defineRig(
    { version: 1, bones: ['gate'], hitboxes },
    poseFromColumns(game.components.Position),
  )
  game.rewind.track(gate, rig, { cover: true })
  expect([await isSent(gate), await isSent(enemy)]).toEqual([true, false])
  game.move = () => (x[gate] += 0.09)
  let slidWhileMissing = 0
  player.frame = () => {
    if (player.client.toClient(enemy) === undefined) slidWhileMissing = player.sees(gate)
  }
  expect(await isSent()).toBe(true)
  expect(slidWhileMissing).toBeLessThan(0.1)
})

test('a door in a doorway hides together with its wall, even from a player who stands against it', async () => {
  const posts = [-1, 1].map((side) => ({ center: [21 * side, 11, 0.4], halfExtents: [20, 10, 0.1] }))
  const lintel = { center: [0, 14, 0.4], halfExtents: [1, 10, 0.1] }
  const { game, enemy, isSent, y } = await behindWall({ boxes: [FLOOR, ...posts, lintel] })
  expect(await isSent()).toBe(true)
  const door = game.spawn(0, 2.7, 0.4)
  const hitboxes = [{ bone: 'door', zone: 'door', shape: 'box', center: [0, 0, 0], halfExtents: [1, 1.3, 0.05] }]
  const rig = game.rewind.defineRig(
    { version: 1, bones: ['door'], hitboxes },
    poseFromColumns(game.components.Position),
  )
  game.rewind.track(door, rig, { cover: true })
  expect(await isSent()).toBe(false)
  y[door] = 0
  expect(await isSent()).toBe(true)
  y[door] = 2.7
  expect(await isSent()).toBe(false)
  // A door that the client is not sent is not drawn, so it hides nobody.
  game.server.unreplicate(door)
  expect(await isSent(enemy)).toBe(true)
})

test('the driver of a parked truck that is cover sees out of it', async () => {
  const { game, own, isSent } = await behindWall({ boxes: [FLOOR] })
  const truck = game.spawn(0, 3, 0)
  const hitboxes = [{ bone: 'cab', zone: 'cab', shape: 'box', center: [0, 0, 0], halfExtents: [2, 2, 2] }]
  const rig = game.rewind.defineRig({ version: 1, bones: ['cab'], hitboxes }, poseFromColumns(game.components.Position))
  game.rewind.track(truck, rig, { cover: true })
  expect(await isSent()).toBe(false)
  game.server.attach(own, truck)
  expect(await isSent()).toBe(true)
})

test('every hit on one who runs into the fog is reported, to the last frame in which it is drawn', async () => {
  const { game, enemy, player, isSent, x } = await behindWall({ link: { upMs: 80, downMs: 80 } })
  x[enemy] = 14
  game.rewind.teleport(enemy)
  expect(await isSent()).toBe(true)
  game.move = () => (x[enemy] = Math.max(x[enemy] - 0.1, 0))
  player.frame = () => {
    player.client.input({ step: 0, count: 0 })
    if (player.client.toClient(enemy) !== undefined) player.shootAt(enemy)
  }
  expect(await isSent(enemy, 3000)).toBe(false)
  const hits = game.results.filter(({ status }) => status === 'hit')
  expect(hits.length).toBeGreaterThan(50)
  expect(player.verdicts.filter(({ status }) => status === 'hit')).toHaveLength(hits.length)
})

test.each([
  ['y', 1, 1],
  ['z', 2, 100],
  ['-y', 1, 100],
  ['-x', 0, 0.5],
])(
  'with %s up (axis %i) and %d units to the metre, a high wall hides and a low one does not',
  async (up, axis, unit) => {
    const place = (side, height, depth) => {
      const point = []
      point[axis] = height * unit * (up.startsWith('-') ? -1 : 1)
      point[(axis + 1) % 3] = side * unit
      point[(axis + 2) % 3] = depth * unit
      return point
    }
    const block = (center, half) => ({ center: place(...center), halfExtents: place(...half).map(Math.abs) })
    const boxes = [block([0, -1, 0], [50, 1, 50]), block([0, 1.6, 10], [5, 1.6, 0.1]), block([0, 1, -10], [5, 1, 0.1])]
    const { game, player, isSent, x, y, z } = await behindWall({
      boxes,
      fog: { up, maxSpeed: 6 * unit, maxRiseSpeed: 5 * unit },
    })
    const rig = game.rewind.defineRig(humanoid({ height: 1.8 * unit, up }), poseFromColumns(game.components.Position))
    const eids = [player.connection.entity, game.spawn(), game.spawn()]
    for (const [index, eid] of eids.entries()) {
      ;[x[eid], y[eid], z[eid]] = place(0, 0, [0, 20, -20][index])
      game.rewind.track(eid, rig)
      game.rewind.teleport(eid)
    }
    expect([await isSent(eids[1]), await isSent(eids[2])]).toEqual([false, true])
  },
)

const walls = createWalls([WALL])

test.each([
  [{ fog: { walls } }, '"fog.maxSpeed" in the server\'s options is missing'],
  [
    { fog: { walls: [WALL], maxSpeed: 6 } },
    '"fog.walls" in the server\'s options is a list of 1. It must be what createWalls returned',
  ],
  [{ fog: { walls, maxSpeed: '6' } }, '"fog.maxSpeed" in the server\'s options is "6"'],
  [{ fog: { walls, maxSpeed: 6, smoke: [] } }, '"fog.smoke" in the server\'s options is'],
  [{ fog: { walls, maxSpeed: 6, up: 'Y' } }, '"fog.up" in the server\'s options is "Y"'],
  [{ fog: { walls, maxSpeed: 6, showWithin: -1 } }, '"fog.showWithin" in the server\'s options is -1'],
  [{ fog: { walls, maxSpeed: 6 }, replicator: { write: () => 0 } }, 'both "fog" and "replicator"'],
  [
    { fog: { walls, maxSpeed: 6 }, protocol: defineProtocol({ name: 'none' }), components: {} },
    '"fog" needs to know where',
  ],
])('wrong options throw, and name the field: %#', async (options, message) => {
  await expect(createGame(options)).rejects.toThrow(message)
})
