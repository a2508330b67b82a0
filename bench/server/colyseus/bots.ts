// Clients that blend the very patches that `Rewind` recorded, as it does, so that it can find what they drew.
import type { Room } from '@colyseus/sdk'
import type { Aim } from 'bitecs-rewind'
import { WebSocket } from 'ws'
import { pickTarget } from '../../../demo/shooter/bot.ts'
import { createPilot } from '../../../demo/shooter/pilot.ts'
import { createRandom } from '../../../demo/shooter/random.ts'
import { type Controls, createState, type State } from '../../../demo/shooter/rules.ts'
import { aimAtDrawnHead } from '../aim.ts'
import { type Bot, countShot, hostBots } from '../bots.ts'
import type { Scenario } from '../calls.ts'
import { createExtra } from '../extra.ts'
import { FIRE_GAP_MS, SEND_RATE, TICK_RATE, VIEW_DELAY_MS } from '../game.ts'
import {
  BLENDED,
  type Input,
  type Player,
  poseColumns,
  type Ring,
  SHOT,
  type Shot,
  VERDICT,
  type Verdict,
} from './state.ts'

// Left to itself the client would take Node's own WebSocket, whose messages are not counted.
Object.assign(globalThis, { WebSocket })
const { Client } = await import('@colyseus/sdk')

interface Patch {
  timeMs: number
  poses: Pick<Player, (typeof BLENDED)[number] | 'eid' | 'clip'>[]
}

/** A bot that draws. */
interface Scorer extends Bot {
  state: State
  /** Draws everyone into `state`, and says who they are and when. */
  draw(): { eids: number[]; drawnAtMs: number }
}

interface Seat {
  room: Room<unknown, Ring>
  self: number
  input(controls: Controls): void
  /** Returns the shot's number. */
  fire(aim: Aim, drawnAtMs: number): number
}

async function takeSeat(address: string): Promise<Seat> {
  const { origin, pathname } = new URL(address)
  const room = await new Client(origin).joinById<Ring>(pathname.slice(1))
  room.reconnection.enabled = false
  await new Promise((resolve) => room.onStateChange.once(resolve))
  const handle = room.input<Input>({ allowRewind: () => false })
  let shots = 0
  return {
    room,
    self: (room.state.players.get(room.sessionId) as Player).eid,
    input(controls) {
      Object.assign(handle.data, controls)
      handle.send()
    },
    fire({ origin, direction }, drawnAtMs) {
      const length = Math.hypot(...Array.from(direction))
      room.send(SHOT, [
        ++shots,
        drawnAtMs,
        ...Array.from(origin),
        ...Array.from(direction, (part) => part / length),
      ] as Shot)
      return shots
    },
  }
}

async function joinScorer(address: string, _: Scenario, seed: number): Promise<Scorer> {
  const { room, self, input, fire } = await takeSeat(address)
  const random = createRandom(seed)
  const pilot = createPilot(random)
  const state = createState()
  const columns = poseColumns(state)
  const patches: Patch[] = []
  const awaited = new Map<number, { target: number; settle: (isHeadshot: boolean) => void }>()
  let fireAtMs = performance.now() + random(0, FIRE_GAP_MS)

  room.onStateChange(({ players }) => {
    const poses: Patch['poses'] = []
    for (const { eid, x, y, z, yaw, pitch, lean, clip, phase, crouch } of players.values())
      poses.push({ eid, x, y, z, yaw, pitch, lean, clip, phase, crouch })
    if (patches.push({ timeMs: room.clock.lastServerTime(), poses }) > SEND_RATE / 2) patches.shift()
  })
  room.onMessage(VERDICT, ([id, eid, zone]: Verdict) => {
    const fired = awaited.get(id)
    fired?.settle(eid === fired.target && zone === 'head')
    awaited.delete(id)
  })

  function draw(): ReturnType<Scorer['draw']> {
    const { clock } = room
    const drawnAtMs = Math.min(clock.serverNow() - clock.smoothedRtt() / 2 - VIEW_DELAY_MS, clock.lastServerTime())
    const next = patches.findIndex(({ timeMs }) => timeMs >= drawnAtMs)
    if (next < 1) return { eids: [], drawnAtMs }
    const [from, to] = [patches[next - 1], patches[next]]
    const share = (drawnAtMs - from.timeMs) / (to.timeMs - from.timeMs)
    for (const [index, pose] of from.poses.entries()) {
      for (const field of BLENDED)
        columns[field][pose.eid] = pose[field] + share * (to.poses[index][field] - pose[field])
      columns.clip[pose.eid] = (share < 1 ? pose : to.poses[index]).clip
    }
    return { eids: from.poses.map(({ eid }) => eid), drawnAtMs }
  }

  function frame(): void {
    if (state.Position.x[self]) input(pilot(state, self, 1000 / TICK_RATE))
    if (performance.now() < fireAtMs) return
    const { eids, drawnAtMs } = draw()
    const others = eids.filter((eid) => eid !== self)
    const target = pickTarget(state, self, others, random)
    if (target === undefined) return
    const aim = aimAtDrawnHead({ state, self, others, target }, random)
    if (!aim) return
    awaited.set(fire(aim, drawnAtMs), { target, settle: countShot() })
    fireAtMs = performance.now() + FIRE_GAP_MS - 500 / TICK_RATE
  }
  return { state, draw, frame, leave: () => room.leave() }
}

async function joinExtra(address: string, _: Scenario, seed: number, { state, draw }: Scorer): Promise<Bot> {
  const { room, self, input, fire } = await takeSeat(address)
  room.serializer.patch = () => []
  room.onMessage(VERDICT, () => {})
  let drawn = draw()
  const play = createExtra(state, seed, {
    input,
    look() {
      drawn = draw()
      return drawn.eids
    },
    fire: (aim) => fire(aim, drawn.drawnAtMs),
  })
  return { frame: () => state.Position.x[self] && play(self), leave: () => room.leave() }
}

hostBots(joinScorer, joinExtra)
