import { createWalls, humanoid, poseFromColumns } from 'bitecs-rewind'
import { defineProtocol } from 'bitecs-rewind/net'
import { expect, test } from 'vitest'
import { createGame } from '../net/game.ts'

// The first player stands at [0, 3, 0], with its feet at 1.4. The wall is across the z axis.
const FLOOR = { center: [0, 1, 0], halfExtents: [99, 0.4, 99] }
const WALL = { center: [0, 4.4, 10], halfExtents: [5, 3, 0.1] }
const LINK = { upMs: 25, downMs: 25 }

async function behindWall({ boxes = [FLOOR, WALL], link = LINK, fog = {}, ...options } = {}) {
  const game = await createGame({ fog: { walls: createWalls(boxes), maxSpeed: 6, ...fog }, ...options })
  const enemy = game.spawn(0, 3, 20)
  const player = await game.join(link)
  const isSent = async (eid = enemy, afterMs = 1000) => {
    await game.run(afterMs)
    return player.client.toClient(eid) !== undefined
  }
  return { game, enemy, player, isSent, ...game.components.Position }
}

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
  ['a jump would clear the wall', { boxes: [FLOOR, { ...WALL, center: [0, 2.6, 10], halfExtents: [5, 1.2, 0.1] }] }],
  ['no floor stops a fall below the wall', { boxes: [WALL] }],
  [
    'the wall has a slit',
    { boxes: [FLOOR, ...[-2.51, 2.51].map((x) => ({ center: [x, 4.4, 10], halfExtents: [2.5, 3, 0.1] }))] },
  ],
  ['the player stands inside a box', { boxes: [FLOOR, WALL, { center: [0, 3, 0], halfExtents: [1, 1, 1] }] }],
  ['its steps can be heard', { fog: { showWithin: 21 } }],
  ['a camera far behind could see it', { fog: { cameraDistance: 8 } }],
  [
    'the link is past the window',
    { link: { upMs: 210, downMs: 210 }, boxes: [FLOOR, { ...WALL, halfExtents: [50, 20, 0.1] }] },
  ],
])('it is sent when %s', async (_, options) => {
  expect(await (await behindWall(options)).isSent(undefined, 3000)).toBe(true)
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

test('a teleport or a death shows either end, and then the fog closes again', async () => {
  const { game, enemy, player, isSent } = await behindWall()
  for (const eid of [enemy, player.connection.entity]) {
    game.rewind.teleport(eid)
    expect([await isSent(enemy, 220), await isSent()]).toEqual([true, false])
    game.rewind.kill(eid)
    expect(await isSent()).toBe(true)
    game.rewind.respawn(eid)
    expect(await isSent()).toBe(false)
  }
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

test('a viewpoint takes the place of the body, and with neither all is sent', async () => {
  const { game, player, isSent } = await behindWall()
  player.connection.viewpoint = [0, 3, 15]
  expect(await isSent()).toBe(true)
  game.rewind.untrack(player.connection.entity)
  player.connection.viewpoint = [0, 3, 1]
  expect(await isSent()).toBe(false)
  player.connection.viewpoint = undefined
  expect(await isSent()).toBe(true)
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
  expect(slidWhileMissing).toBeGreaterThan(1)
  expect(slidWhileMissing).toBeLessThan(3.9)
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
