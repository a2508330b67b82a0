import { addComponent, hasComponent, query, removeComponent, removeEntity } from 'bitecs'
import { defineProtocol } from 'bitecs-rewind/net'
import { describe, expect, test } from 'vitest'
import { createComponents, createGame, seeded, TICK_MS, tap } from './game.ts'

const STEADY = { upMs: 20, downMs: 20 }
const LOSSY = { upMs: 40, downMs: 40, jitterMs: 10, loss: 0.1, reorder: 0.05 }

describe('private fields', () => {
  const protocol = defineProtocol({
    name: 'secrets',
    components: {
      Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.002 }],
      Status: [
        { fields: ['skin'], blend: 'step' },
        { fields: ['health'], blend: 'linear', precision: 1, min: 1, max: 200, to: 'team' },
        { fields: ['ammo'], blend: 'step', to: 'owner' },
      ],
      Bomb: [{ fields: ['code'], blend: 'step', to: 'owner' }],
    },
    input: { step: { min: -1, max: 1, precision: 0.1 }, count: { min: 0, max: 1e6 } },
  })
  const column = () => new Float64Array(256)
  const secrets = () => ({ Status: { skin: column(), health: column(), ammo: column() }, Bomb: { code: column() } })

  /** The owner and a mate on team 0, and an enemy on team 1. */
  async function teams(link = STEADY) {
    const { Status, Bomb } = secrets()
    const columns = createComponents()
    const game = await createGame({ protocol, columns, components: { Position: columns.Position, Status, Bomb } })
    const players = [0, 1, 2].map((seed) => {
      const drawn = { Position: createComponents().Position, ...secrets() }
      const packets = []
      const wrap = tap({ down: (bytes, pass) => packets.push([...bytes]) && pass(bytes) })
      const player = game.addPlayer({ ...link, seed: seed + 1 }, { protocol, components: drawn, wrap })
      const reads = (eid) => {
        const own = player.client.toClient(eid)
        const { skin, health, ammo } = drawn.Status
        return [skin[own], health[own], ammo[own], drawn.Bomb.code[own], hasComponent(player.world, own, drawn.Bomb)]
      }
      return Object.assign(player, { drawn, packets, reads })
    })
    await game.run(1000)
    for (const [index, { connection }] of players.entries())
      game.server.replicate(connection.entity, { team: index >> 1 })
    const arm = (eid) => {
      addComponent(game.world, eid, Status)
      addComponent(game.world, eid, Bomb)
      ;[Status.skin[eid], Status.health[eid], Status.ammo[eid], Bomb.code[eid]] = [7, 100, 30, 1234]
      return eid
    }
    const eid = arm(players[0].connection.entity)
    await game.run(1000)
    return { game, players, eid, arm, Status, Bomb }
  }
  const [OWNER, MATE, ENEMY] = [
    [7, 100, 30, 1234, true],
    [7, 100, 0, 0, false],
    [7, 0, 0, 0, false],
  ]

  test('reach the owner and the team, and read as 0 to the others', async () => {
    const { players, eid } = await teams(LOSSY)
    expect(players.map(({ reads }) => reads(eid))).toEqual([OWNER, MATE, ENEMY])
  })

  test('follow a change of team, and are cleared with no value in between', async () => {
    const { game, players, eid } = await teams(LOSSY)
    const seen = new Set()
    players[1].frame = () => seen.add(players[1].reads(eid)[1])
    game.server.replicate(players[1].connection.entity, { team: 1 })
    game.server.replicate(players[2].connection.entity, { team: 0 })
    await game.run(1000)
    expect(players.map(({ reads }) => reads(eid))).toEqual([OWNER, ENEMY, MATE])
    expect(seen).toEqual(new Set([100, 0]))
  })

  test('of a still entity follow its owner, and a recycled id has none', async () => {
    const { game, players, arm } = await teams()
    const turret = arm(game.spawn())
    const readsAfter = async (options) => {
      game.server.replicate(turret, options)
      await game.run(500)
      return players.map(({ reads }) => reads(turret))
    }
    expect(await readsAfter({ owner: players[2].connection })).toEqual([ENEMY, ENEMY, OWNER])
    expect(await readsAfter({ owner: players[1].connection, team: 0 })).toEqual([MATE, OWNER, ENEMY])
    expect(await readsAfter({ team: null })).toEqual([ENEMY, OWNER, ENEMY])
    removeEntity(game.world, turret)
    expect(arm(game.spawn())).toBe(turret)
    expect(await readsAfter({})).toEqual([ENEMY, ENEMY, ENEMY])
  })

  test('written after a change of team never reach the old team', async () => {
    const { game, players, eid, Status } = await teams()
    let most = 0
    players[1].frame = () => {
      most = Math.max(most, players[1].reads(eid)[1])
    }
    for (const offsetMs of [0, TICK_MS]) {
      Status.health[eid] = 100
      await game.run(500 + offsetMs)
      game.server.replicate(eid, { team: 0 })
      await game.run(500)
      game.server.replicate(eid, { team: 1 })
      Status.health[eid] = 200
      await game.run(500)
    }
    expect(most).toBe(100)
  })

  test("keep step with the owner's prediction", async () => {
    const { game, players, eid, Status } = await teams(LOSSY)
    const [{ client, connection, reads }] = players
    const predicted = []
    let sent = 0
    game.move = () => {
      Status.ammo[eid] += connection.inputs.length
    }
    players[0].frame = () => {
      client.input({ step: 0, count: ++sent })
      predicted.push(reads(eid)[2] + client.pendingInputs.length - sent)
    }
    await game.run(3000)
    expect(new Set(predicted)).toEqual(new Set([30]))
  })

  test.each([1, 2, 3, 4])('change no byte that anyone else is sent (seed %i)', async (seed) => {
    /** The same public life each time, with private changes from `secretSeed`. */
    async function play(secretSeed, changesHealth) {
      const { game, players, eid, arm, Status, Bomb } = await teams(LOSSY)
      const turret = arm(game.spawn())
      game.server.replicate(turret, { owner: players[0].connection, team: 0 })
      const [open, secret] = [seeded(seed), seeded(secretSeed)]
      let isMoving = false
      game.move = () => {
        if (open() < 0.05) isMoving = !isMoving
        for (const each of [eid, turret]) {
          if (isMoving) game.components.Position.x[each] += open()
          if (open() < 0.02) Status.skin[each]++
          if (open() < 0.01) game.rewind.teleport(each)
          if (secret() < 0.1) Status.ammo[each] = Math.floor(1e6 * secret())
          if (secret() < 0.1) Bomb.code[each]++
          if (secret() < 0.03)
            (hasComponent(game.world, each, Bomb) ? removeComponent : addComponent)(game.world, each, Bomb)
          if (changesHealth && secret() < 0.1) Status.health[each] = 1 + 199 * secret()
        }
      }
      await game.run(5000)
      return players.map(({ packets }) => JSON.stringify(packets))
    }
    const [first, ownerOnly, teamToo] = [await play(100, false), await play(200, false), await play(300, true)]
    expect(ownerOnly.map((bytes, index) => bytes === first[index])).toEqual([false, true, true])
    expect(teamToo.map((bytes, index) => bytes === first[index])).toEqual([false, false, true])
  })

  test('a wrong audience, team or owner throws, naming the field', async () => {
    const group = { fields: ['a'], blend: 'step', to: 'enemy' }
    expect(() => defineProtocol({ name: 'x', components: { A: [group] } })).toThrow(
      /"components.A.0.to".*"all", "team", "owner"/,
    )
    const game = await createGame()
    expect(() => game.server.replicate(game.spawn(), { team: 'red' })).toThrow(/"team".*a whole number/)
    expect(() => game.server.replicate(game.spawn(), { owner: 3 })).toThrow(/"owner".*a connection/)
  })
})

describe('interest', () => {
  const shownTo = (player) =>
    [...query(player.world, [player.components.Position])].map(player.client.toServer).sort((a, b) => a - b)

  test.each([
    [1, 1, 'y'],
    [2, 1000, 'z'],
    [3, 0.1, 'x'],
  ])(
    'seed %i: a client has all within the radius and nothing past a tenth more, at %d units a metre with %s up',
    async (seed, unit, up) => {
      const game = await createGame({ size: 700, interest: { radius: 30 * unit } })
      const { Position } = game.components
      const random = seeded(seed)
      const player = await game.join({ ...LOSSY, seed })
      const own = player.connection.entity
      const scatter = (eid) => {
        for (const axis of 'xyz') Position[axis][eid] = (random() - 0.5) * (axis === up ? 20 : 160) * unit
      }
      const eids = []
      for (let round = 0; round < 6; round++) {
        for (let count = 0; count < 100; count++) scatter(eids[eids.push(game.spawn()) - 1])
        for (const eid of eids.splice(0, 20)) removeEntity(game.world, eid)
        scatter(own)
        game.move = () => {
          for (const eid of [own, ...eids])
            if (eid % 2 === 0) Position[up === 'x' ? 'y' : 'x'][eid] += 0.2 * unit * Math.cos(eid)
        }
        await game.run(1500)
        game.move = () => {}
        await game.run(1500)
        const distanceOf = (eid) =>
          Math.hypot(...[...'xyz'].map((axis) => Position[axis][eid] - Position[axis][own])) / unit
        const shown = shownTo(player)
        expect(eids.filter((eid) => distanceOf(eid) <= 30 && !shown.includes(eid))).toEqual([])
        expect(shown.filter((eid) => !(distanceOf(eid) <= 33))).toEqual([])
        for (const eid of shown) expect(Math.abs(player.sees(eid) - Position.x[eid])).toBeLessThan(0.0011)
        expect(shown.length).toBeGreaterThan(1)
      }
    },
  )

  test('an entity that paces across the edge does not flicker', async () => {
    const game = await createGame({ interest: { radius: 50 } })
    const eid = game.spawn(50, 3, 0)
    game.move = (seconds) => Object.assign(game.components.Position.x, { [eid]: 50 + 2 * Math.sin(6 * seconds) })
    const player = await game.join(STEADY)
    const ids = new Set()
    player.frame = () => ids.add(player.client.toClient(eid))
    await game.run(5000)
    expect([...ids]).toEqual([expect.any(Number)])
  })

  test('the score reaches everyone, and a spectator looks from its viewpoint', async () => {
    const game = await createGame({
      interest: { radius: 10 },
      onJoin: (connection) => Object.assign(connection.identity, { connection }),
    })
    const [near, flag, score] = [game.spawn(100), game.spawn(-900), game.spawn(900)]
    game.server.replicate(flag, { everywhere: true })
    removeComponent(game.world, score, game.components.Position)
    addComponent(game.world, score, game.components.Bot)
    const player = await game.join(STEADY)
    const known = () => [near, flag, score].map((eid) => player.client.toClient(eid) !== undefined)
    expect(known()).toEqual([false, true, true])
    player.connection.viewpoint = [95, 0, 0]
    await game.run(300)
    expect(known()).toEqual([true, true, true])
    expect(() => Object.assign(player.connection, { viewpoint: [1, 2] })).toThrow(
      /viewpoint must be three finite numbers/,
    )
  })

  test('relevant and priority are asked only of what is in range, and the near come first', async () => {
    const asked = new Set()
    const ask = (_, eid) => asked.add(eid) && eid !== 1
    const game = await createGame({
      size: 700,
      bytesPerSecond: 3000,
      interest: { radius: 50 },
      relevant: ask,
      priority: (...given) => Number(ask(...given)),
    })
    const eids = Array.from({ length: 600 }, (_, index) => game.spawn(index / 6, 3, 0))
    // Movement that cannot be foreseen, so that it does not all fit.
    const random = seeded(1)
    game.move = () => game.components.Position.z.fill(random())
    const player = await game.join(STEADY)
    const seen = [new Set(), new Set()]
    player.frame = () => [10, 290].forEach((index, at) => void seen[at].add(player.sees(eids[index], 'Position', 'z')))
    await game.run(5000)
    asked.delete(player.connection.entity)
    expect(Math.max(...asked)).toBe(eids[300])
    expect(player.client.toClient(1)).toBeUndefined()
    expect(seen[0].size).toBeGreaterThan(3 * seen[1].size)
  })

  test('needs a position, and a radius above 0', async () => {
    const protocol = defineProtocol({ name: 'bare' })
    await expect(createGame({ protocol, components: {}, interest: { radius: 5 } })).rejects.toThrow(
      /blend as "position"/,
    )
    await expect(createGame({ interest: { radius: 0 } })).rejects.toThrow(/"interest.radius"/)
  })
})

describe('relevant', () => {
  test.each([0, 3000])(
    'shows a still player with the same snapshot as one who moves, among %i props',
    async (props) => {
      let isOpen = false
      const game = await createGame({ size: 3100, relevant: (_, eid) => isOpen && eid <= 2 })
      const [still, mover] = [game.spawn(), game.spawn()]
      for (let count = 0; count < props; count++) game.rewind.untrack(game.spawn())
      game.move = (seconds) => Object.assign(game.components.Position.x, { [mover]: seconds })
      const player = await game.join(STEADY)
      const states = new Set()
      player.frame = () => states.add([still, mover].map((eid) => player.client.toClient(eid) !== undefined).join())
      for (let turn = 0; turn < 6; turn++) {
        isOpen = !isOpen
        await game.run(317)
      }
      expect(states).toEqual(new Set(['false,false', 'true,true']))
    },
  )

  test('is asked about every one of 3,000 still props within a quarter of a second', async () => {
    const asked = new Set()
    const game = await createGame({ size: 3100, relevant: (_, eid) => !asked.add(eid) })
    for (let count = 0; count < 3000; count++) game.rewind.untrack(game.spawn())
    await game.join(STEADY)
    asked.clear()
    await game.run(250)
    expect(asked.size).toBe(3000)
  })

  test.each(['relevant', 'priority'])(
    '%s may replicate and remove entities, past every growth of the arrays',
    async (hook) => {
      const eids = []
      const random = seeded(1)
      let isBusy = true
      function meddle() {
        if (isBusy && random() < 0.02 && eids.length < 300) eids.push(game.spawn(0, 0, eids.length))
        if (isBusy && random() < 0.004) removeEntity(game.world, eids.splice(random() * eids.length, 1)[0])
        return 1
      }
      const game = await createGame({ size: 400, bytesPerSecond: 6000, [hook]: meddle })
      for (let count = 0; count < 62; count++) eids.push(game.spawn())
      game.move = () => {
        for (const eid of isBusy ? eids : []) game.components.Position.x[eid] += random()
      }
      const player = await game.join({ upMs: 150, downMs: 150 })
      await game.run(6000)
      isBusy = false
      await game.run(4000)
      expect(eids.length).toBeGreaterThan(128)
      expect(eids.filter((eid) => !(Math.abs(player.sees(eid) - game.components.Position.x[eid]) < 0.002))).toEqual([])
    },
  )
})

test('a client whose arrays are too short is told which', async () => {
  const game = await createGame()
  for (let count = 0; count < 10; count++) game.spawn()
  const player = game.addPlayer(STEADY, { components: createComponents(8) })
  player.isStalled = true
  await game.run(1000)
  expect(() => player.client.update()).toThrow(/Position.x is too short for entity 8/)
})
