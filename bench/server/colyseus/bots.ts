// Clients that blend the very patches that `Rewind` recorded, as it does, so that it can find what they drew.
import { WebSocket } from 'ws'
import { pickTarget } from '../../../demo/shooter/bot.ts'
import { createPilot } from '../../../demo/shooter/pilot.ts'
import { createRandom } from '../../../demo/shooter/random.ts'
import { createState } from '../../../demo/shooter/rules.ts'
import { aimAtDrawnHead } from '../aim.ts'
import { countShot, hostBots } from '../bots.ts'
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

hostBots(async (address, _, seed) => {
  const { origin, pathname } = new URL(address)
  const room = await new Client(origin).joinById<Ring>(pathname.slice(1))
  room.reconnection.enabled = false
  const input = room.input<Input>({ allowRewind: () => false })
  const random = createRandom(seed)
  const pilot = createPilot(random)
  const state = createState()
  const columns = poseColumns(state)
  const patches: Patch[] = []
  const awaited = new Map<number, { target: number; settle: (isHeadshot: boolean) => void }>()
  let shots = 0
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

  function shoot(self: number): void {
    const { clock } = room
    const dueMs = clock.serverNow() - clock.smoothedRtt() / 2 - VIEW_DELAY_MS
    const drawnAtMs = Math.min(dueMs, clock.lastServerTime())
    const next = patches.findIndex(({ timeMs }) => timeMs >= drawnAtMs)
    if (next < 1) return
    const [from, to] = [patches[next - 1], patches[next]]
    const share = (drawnAtMs - from.timeMs) / (to.timeMs - from.timeMs)
    const others: number[] = []
    for (const [index, pose] of from.poses.entries()) {
      if (pose.eid === self) continue
      others.push(pose.eid)
      for (const field of BLENDED)
        columns[field][pose.eid] = pose[field] + share * (to.poses[index][field] - pose[field])
      columns.clip[pose.eid] = pose.clip
    }
    const target = pickTarget(state, self, others, random)
    if (target === undefined) return
    const aim = aimAtDrawnHead({ state, self, others, target }, random)
    if (!aim) return
    awaited.set(++shots, { target, settle: countShot() })
    room.send(SHOT, [shots, drawnAtMs, ...Array.from(aim.origin), ...Array.from(aim.direction)] as Shot)
    fireAtMs = performance.now() + FIRE_GAP_MS - 500 / TICK_RATE
  }

  function frame(): void {
    const own = room.state.players?.get(room.sessionId)
    if (own?.x === undefined) return
    for (const field of BLENDED) columns[field][own.eid] = own[field]
    Object.assign(input.data, pilot(state, own.eid, 1000 / TICK_RATE))
    input.send()
    if (performance.now() >= fireAtMs) shoot(own.eid)
  }
  return { frame, leave: () => room.leave() }
})
