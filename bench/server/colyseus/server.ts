// The shooter on Colyseus's own state, inputs and `Rewind`. It checks neither a shot's time, nor its rate or origin.
import { type Client, matchMaker, Room, Server } from '@colyseus/core'
import { Encoder } from '@colyseus/schema'
import { WebSocketTransport } from '@colyseus/ws-transport'
import { runTicks } from 'bitecs-rewind'
import { createRandom } from '../../../demo/shooter/random.ts'
import { createState, move, spawn } from '../../../demo/shooter/rules.ts'
import { SEND_RATE, TICK_RATE } from '../game.ts'
import { counters, hostRooms } from '../rooms.ts'
import { findHit } from './hits.ts'
import { BLENDED, Input, Player, Ring, SHOT, type Shot, VERDICT, type Verdict } from './state.ts'

/** The number nearest to `last` that is `value` and a whole number of periods. */
const unwrap = (value: number, last: number, period: number): number =>
  value + period * Math.round((last - value) / period)

class ShooterRoom extends Room<{ state: Ring; input: Input }> {
  state = new Ring()
  patchRate: number | null = 1000 / SEND_RATE
  inputs = this.defineInput(Input)
  private game = createState()
  private random = createRandom(1)
  private players: Player[] = []
  private sessionIds: string[] = []

  private stopTicks = (): void => {}

  onCreate({ dedicated }: { dedicated?: boolean }): void {
    const rewind = this.allowRewindState()
    rewind.attachAll(this.state.players, { fields: BLENDED })
    rewind.attachAll(this.state.players, { fields: ['clip'], interpolate: 'step' })
    this.onMessage(SHOT, (client, [id, drawnAtMs, x, y, z, dx, dy, dz]: Shot) => {
      const shooter = this.state.players.get(client.sessionId) as Player
      const hit = findHit(rewind.at(drawnAtMs), this.players, shooter, [x, y, z], [dx, dy, dz])
      client.send(VERDICT, (hit ? [id, hit.player.eid, hit.zone] : [id]) satisfies Verdict)
    })
    this.setFixedTimestep(() => this.step(), TICK_RATE)
    if (dedicated) this.sleepBetweenPatches()
  }

  onDispose(): void {
    this.stopTicks()
  }

  private step(): void {
    counters.ticks++
    for (let index = 0; index < this.players.length; index++)
      for (const input of this.inputs.get(this.sessionIds[index])) move(this.game, index + 1, input, 1000 / TICK_RATE)
  }

  /** Lends Colyseus the library's dedicated loop, in place of its two timers. It has no call that stops the first. */
  private sleepBetweenPatches(): void {
    clearInterval(Reflect.get(this, '_simulationInterval'))
    this.patchRate = null
    const patch = (): void => {
      this.clock.tick()
      for (let left = TICK_RATE / SEND_RATE; left > 0; left--) this.step()
      this.broadcastPatch()
    }
    this.stopTicks = runTicks(SEND_RATE, patch, { dedicated: true })
  }

  /** The game runs on plain columns, so that the schema's setters are paid for once a patch. */
  onBeforePatch(): void {
    const { Position, Look, Gait } = this.game
    for (const player of this.players) {
      const { eid } = player
      player.x = Position.x[eid]
      player.y = Position.y[eid]
      player.z = Position.z[eid]
      player.yaw = unwrap(Look.yaw[eid], player.yaw, 2 * Math.PI)
      player.pitch = Look.pitch[eid]
      player.lean = Look.lean[eid]
      player.clip = Gait.clip[eid]
      player.phase = unwrap(Gait.phase[eid], player.phase, 1)
      player.crouch = Gait.crouch[eid]
      player.riseSpeed = Gait.riseSpeed[eid]
    }
  }

  onJoin({ sessionId }: Client): void {
    const player = new Player().assign({ eid: this.players.length + 1, yaw: 0, phase: 0 })
    spawn(this.game, player.eid, this.random)
    this.players.push(player)
    this.sessionIds.push(sessionId)
    this.state.players.set(sessionId, player)
  }
}

Encoder.BUFFER_SIZE = 64 * 1024
const transport = new WebSocketTransport()
const server = new Server({ transport, greet: false })
server.define('shooter', ShooterRoom)
await server.listen(0, '127.0.0.1')
hostRooms(transport.server as Parameters<typeof hostRooms>[0], async ({ dedicated }) => {
  const { roomId } = await matchMaker.createRoom('shooter', { dedicated })
  return { path: roomId, close: () => matchMaker.getLocalRoomById(roomId)?.disconnect() }
})
