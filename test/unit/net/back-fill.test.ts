import { addComponent } from 'bitecs'
import { defineProtocol } from 'bitecs-rewind/net'
import { describe, expect, test } from 'vitest'
import { createComponents, createGame, RADIUS, strafe, tap } from './game.ts'

const STEADY = { upMs: 30, downMs: 30 }

/** A target 20 away, which the server hides while `secret.isHidden`. `frames` lists what the player draws of it. */
async function ambush(link = STEADY, more = {}, options = {}) {
  const secret = { isHidden: true }
  const game = await createGame({ relevant: (_, eid) => eid !== target || !secret.isHidden, ...options })
  const target = game.spawn(0, 3, 20)
  const player = await game.join(link, more)
  const frames = []
  player.frame = () => frames.push({ at: game.clock.now(), time: player.client.viewTime, x: player.sees(target) })
  return { game, player, target, secret, frames, x: game.components.Position.x }
}

const drawn = (frames) => frames.filter(({ x }) => x !== undefined)

describe('an entity that comes into view', () => {
  test.each(['websocket', 'webrtc'])(
    'over %s is drawn as its record arrives, where it was at the view time',
    async (transport) => {
      const { game, target, secret, frames, x } = await ambush(STEADY, { transport })
      game.move = (seconds) => Object.assign(x, { [target]: 6 * seconds })
      await game.run(500)
      secret.isHidden = false
      const shownAt = game.clock.now()
      await game.run(500)
      // A wait for the snapshot, the link, and a wait for the frame.
      expect(drawn(frames)[0].at - shownAt).toBeLessThan(34 + 30 + 17)
      expect(drawn(frames)[0].time).toBeLessThan(shownAt - 50)
      for (const { time, x } of drawn(frames)) expect(Math.abs(x - (6 * time) / 1000)).toBeLessThan(0.008)
    },
  )

  test.each([2, 5])('is drawn from the next record if the first %i are lost', async (lost) => {
    let toDrop = 0
    const wrap = tap({ down: (bytes, pass) => toDrop-- > 0 || pass(bytes) })
    const { game, secret, frames } = await ambush(STEADY, { wrap })
    secret.isHidden = false
    toDrop = lost
    const shownAt = game.clock.now()
    await game.run(500)
    expect(drawn(frames)[0].at - shownAt).toBeLessThan(lost * 34 + 30 + 17)
  })

  test('leaves no gap on screen if it was hidden only for a moment', async () => {
    const { game, target, secret, frames } = await ambush()
    strafe(game, [target])
    secret.isHidden = false
    await game.run(500)
    frames.length = 0
    secret.isHidden = true
    await game.run(50)
    secret.isHidden = false
    await game.run(500)
    expect(drawn(frames)).toEqual(frames)
  })

  test.each(['teleport', 'respawn'])(
    'after a %s is drawn from that moment, and never where it was before',
    async (cut) => {
      const { game, target, secret, frames, x } = await ambush()
      x[target] = 77
      await game.run(500)
      game.next(() => {
        x[target] = 1
        game.rewind[cut](target)
      })
      const cutAt = game.clock.now()
      await game.run(70)
      secret.isHidden = false
      await game.run(500)
      expect(new Set(drawn(frames).map((frame) => frame.x))).toEqual(new Set([1]))
      expect(drawn(frames)[0].time - cutAt).toBeGreaterThan(0)
      expect(drawn(frames)[0].time - cutAt).toBeLessThan(3 * 17)
    },
  )

  test('is sent in the same bytes wherever it was before a teleport', async () => {
    const hear = async (before) => {
      const states = []
      const read = (bytes) => states.push([...bytes]) > 0
      const { game, target, secret, x } = await ambush(STEADY, { replica: { read, draw() {} } })
      game.move = (seconds) => Object.assign(x, { [target]: before + Math.sin(before * seconds) })
      await game.run(500)
      game.move = () => {}
      x[target] = 1
      game.rewind.teleport(target)
      await game.run(60)
      secret.isHidden = false
      await game.run(500)
      return states
    }
    expect(await hear(3)).toEqual(await hear(-9))
  })

  test('is not drawn where it was long ago, when `interest` last had it read', async () => {
    const game = await createGame({ interest: { radius: 10 } })
    const target = game.spawn(100, 3, 0)
    game.rewind.untrack(target)
    const player = await game.join(STEADY)
    const places = new Set()
    player.frame = () => places.add(player.sees(target))
    game.components.Position.x[target] = 5
    await game.run(500)
    expect(places).toEqual(new Set([undefined, 5]))
  })

  test("does not bring its private fields from before they were the client's to know", async () => {
    const protocol = defineProtocol({
      name: 'private',
      components: {
        Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.002 }],
        Look: [{ fields: ['clip'], blend: 'step', to: 'owner' }],
      },
    })
    const [columns, seen] = [createComponents(), createComponents()]
    const pick = ({ Position, Look }) => ({ Position, Look })
    const more = { protocol, components: pick(seen) }
    const { game, player, target, secret } = await ambush(STEADY, more, {
      protocol,
      columns,
      components: pick(columns),
    })
    addComponent(game.world, target, columns.Look)
    columns.Look.clip[target] = 13
    await game.run(500)
    columns.Look.clip[target] = 2
    await game.run(20)
    game.server.replicate(target, { owner: player.connection })
    secret.isHidden = false
    const clips = new Set()
    player.frame = () => clips.add(seen.Look.clip[player.client.toClient(target)])
    await game.run(500)
    expect(clips).toEqual(new Set([undefined, 2]))
  })

  test.each([0, 0.1])('is hit at the very edge of what was drawn, and not beyond, with a loss of %f', async (loss) => {
    const { game, player, target, secret, x } = await ambush({ ...STEADY, jitterMs: 5, loss })
    // It turns every 67 ms, so the straight line of a back-fill passes far from where it really was.
    let ticks = 0
    game.move = () => {
      x[target] += ++ticks % 8 < 4 ? 0.1 : -0.1
      secret.isHidden = ticks % 37 < 20
    }
    const wanted = new Map()
    let framesSeen = 0
    player.frame = () => {
      framesSeen = player.sees(target) === undefined ? 0 : framesSeen + 1
      if (framesSeen === 0 || framesSeen > 6) return
      const isInside = wanted.size % 4 < 2
      const across = (wanted.size % 2 ? 1 : -1) * (RADIUS + (isInside ? -0.002 : 0.002))
      wanted.set(player.shootAt(target, across), isInside)
    }
    await game.run(8000)
    expect(player.verdicts.length).toBeGreaterThan(60)
    expect(player.verdicts.filter(({ shot, hits }) => hits.length > 0 !== wanted.get(shot))).toEqual([])
  })
})
