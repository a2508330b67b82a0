import { describe, expect, test } from 'vitest'
import { createComponents } from '../../../demo/arena/shared/components.ts'
import { move } from '../../../demo/arena/shared/movement.ts'
import { NO_INPUT } from '../../../demo/arena/shared/protocol.ts'
import { openRoom } from '../../unit/arena/room.ts'

/** Where a fighter who starts at `x, z` is after each tick of holding `keys`. Yaw 0 runs towards -Z. */
function pathOf(x, z, keys, ticks, timeMs = 0) {
  const components = createComponents()
  const { Position, Fighter, Motion } = components
  Position.x[1] = x
  Position.z[1] = z
  Fighter.health[1] = Motion.grounded[1] = 1
  return Array.from({ length: ticks }, () => {
    move({ components, timeMs, lift: undefined }, 1, { ...NO_INPUT, ...keys })
    return { x: Position.x[1], y: Position.y[1], z: Position.z[1], isGrounded: Motion.grounded[1] === 1 }
  })
}

describe('moving', () => {
  test.each([
    ['running', { forward: 1 }, 5],
    ['running on a diagonal', { forward: 1, right: 1 }, 5],
    ['walking', { forward: 1, walk: 1 }, 1.8],
  ])('%s keeps its speed', (_, keys, speed) => {
    const [before, after] = pathOf(0, 12, keys, 60).slice(-2)
    expect(60 * Math.hypot(after.x - before.x, after.z - before.z)).toBeCloseTo(speed, 3)
  })

  test('a crate stops a runner, and a jump lands on top of it', () => {
    expect(pathOf(12, 8, { forward: 1 }, 90).at(-1)).toMatchObject({ x: 12, y: 0, z: 6.4 })
    const heights = pathOf(12, 6.4, { forward: 1, jump: 1 }, 40).map(({ y }) => y)
    expect(heights).toContain(1)
  })

  test('a runner keeps to the ramp, up to the terrace and down again', () => {
    const up = pathOf(-12.5, 4, { forward: -1 }, 100)
    expect(up.at(-1).y).toBeCloseTo(1.6)
    const down = pathOf(-12.5, 9, { forward: 1 }, 70).slice(5)
    expect(down.at(-1).y).toBe(0)
    expect([...up, ...down].every(({ isGrounded }) => isGrounded)).toBe(true)
  })

  test('a dash goes at 13 m/s for ten ticks, and comes again only after 90', () => {
    const path = pathOf(-10, 9, { right: 1, dash: 1 }, 100)
    const fastTicks = [...path.keys()].filter((tick) => path[tick].x - (path[tick - 1]?.x ?? -10) > 12.99 / 60)
    expect(fastTicks).toEqual([0, 90].flatMap((start) => Array.from({ length: 10 }, (_, tick) => start + tick)))
  })

  test('the shut door stops a runner, and the open one does not', () => {
    expect(pathOf(0, 0, { forward: 1 }, 120, 0).at(-1).z).toBeCloseTo(-4.05)
    expect(pathOf(0, 0, { forward: 1 }, 120, 3500).at(-1).z).toBeLessThan(-8)
  })

  test('nobody runs, jumps or dashes out of the arena', () => {
    for (let yaw = 0; yaw < 6.28; yaw += 0.1) {
      const reach = pathOf(0, 8, { forward: 1, jump: 1, dash: 1, yaw }, 600).map(({ x, z }) =>
        Math.max(Math.abs(x), Math.abs(z)),
      )
      expect(Math.max(...reach)).toBeLessThan(13.601)
    }
  })
})

describe('prediction', () => {
  /** The camera in each frame of eight seconds of running, turning, jumping, dashing and scraping along walls. */
  async function filmAt(rttMs, conditions) {
    // A hair over a tick, so that rounding never leaves one film a frame with no input.
    const frameMs = 1000 / 60 + 1e-6
    const room = await openRoom(frameMs)
    const { game } = await room.join(rttMs, conditions)
    const film = []
    room.play(8000 - 1, () => {
      const seconds = (film.push(game.eye) * frameMs) / 1000
      const keys = {
        forward: seconds < 1 ? 1 : -1,
        right: Math.sign(Math.sin(seconds)),
        jump: Number(seconds % 2 > 1.8),
        dash: Number(seconds % 3 > 2.8),
      }
      Object.assign(game.input, keys, { yaw: 0.5 * Math.sin(2 * seconds) })
    })
    return film
  }

  test.each([
    ['a steady link', {}],
    ['jitter and loss', { jitterMs: 20, loss: 0.05 }],
  ])('at 400 ms with %s the camera stays within 1 cm of where it is with no latency', async (_, conditions) => {
    const ideal = await filmAt(0, {})
    const film = await filmAt(400, conditions)
    expect(ideal[60].distanceTo(ideal[0])).toBeGreaterThan(4)
    expect(Math.max(...film.map((eye, frame) => eye.distanceTo(ideal[frame])))).toBeLessThan(0.01)
  })

  test('at 144 frames a second a runner moves evenly, though inputs come at 60', async () => {
    const room = await openRoom(1000 / 144)
    const { game } = await room.join(400)
    game.input.forward = 1
    room.play(600)
    let last = game.eye
    room.play(1000, () => {
      expect(144 * game.eye.distanceTo(last)).toBeCloseTo(5, 0)
      last = game.eye
    })
  })

  test('a player whose tab is hidden in mid-jump comes down and stops', async () => {
    const room = await openRoom()
    const { game, eid, stall } = await room.join()
    Object.assign(game.input, { forward: 1, jump: 1 })
    room.play(200)
    stall()
    room.play(2500)
    const { Position, Motion } = room.arena.components
    expect(Position.y[eid]).toBe(0)
    expect(Motion.z[eid]).toBeCloseTo(0)
  })
})
