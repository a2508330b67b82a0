// The frame that every server's bots run in. It gives them all the same timing, and counts what their sockets carry.
import { subscribe } from 'node:diagnostics_channel'
import type { Socket } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { runTicks } from 'bitecs-rewind'
import { WebSocket } from 'ws'
import { measureLoad, offer, type Scenario, type Traffic } from './calls.ts'
import { TICK_RATE } from './game.ts'

/** A client that has joined. */
export interface Bot {
  frame(): void
  leave(): unknown
}

/** Notes a shot, and returns what to call with its verdict. */
export function countShot(): (isHeadshot: boolean) => void {
  const own = score
  own.shots++
  return (isHeadshot) => {
    own.verdicts++
    if (isHeadshot) own.headshots++
  }
}

const createScore = (): Record<'shots' | 'verdicts' | 'headshots', number> => ({ shots: 0, verdicts: 0, headshots: 0 })
let score = createScore()

/** Players' frames begin at different moments, and each of those wakes the server. This many are played. */
const PHASES = 16
/** How many bots, over all rooms, draw and keep score. The rest are extras. */
const SCORERS = 16
/** They are fewer where they would draw more than this many players between them. */
const MOST_DRAWN = 1600
const JOINING_FRAME_RATE = 10
const VERDICT_WAIT_MS = 2000

const sockets = new Set<Socket>()
subscribe('net.client.socket', (message) => {
  const { socket } = message as { socket: Socket }
  sockets.add(socket.once('close', () => sockets.delete(socket)))
})

const counts: Traffic = { messagesDown: 0, messagesUp: 0 }
const corked: Socket[] = []
let isInFrame = false
const { emit, send } = WebSocket.prototype
WebSocket.prototype.emit = function (event: string, ...values: Uint8Array[]): boolean {
  if (event === 'message') counts.messagesDown++
  return emit.call(this, event, ...values)
}
// What the bots of a phase send leaves together. Otherwise slower bots would wake their server more often.
WebSocket.prototype.send = function (this: WebSocket & { _socket: Socket }, data: Uint8Array): void {
  counts.messagesUp++
  if (isInFrame) {
    this._socket.cork()
    corked.push(this._socket)
  }
  send.call(this, data, {})
}

function totals(): Traffic & { bytesDown: number; bytesUp: number } {
  const sum = (key: 'bytesRead' | 'bytesWritten'): number => [...sockets].reduce((all, each) => all + each[key], 0)
  return { ...counts, bytesDown: sum('bytesRead'), bytesUp: sum('bytesWritten') }
}

/** Fills and empties rooms as the benchmark asks. */
export function hostBots<Scorer extends Bot>(
  joinScorer: (address: string, scenario: Scenario, seed: number) => Promise<Scorer>,
  joinExtra: (address: string, scenario: Scenario, seed: number, guide: Scorer) => Promise<Bot> = joinScorer,
): void {
  async function fill(address: string, scenario: Scenario, firstSeed: number): Promise<void> {
    const seeds = Array.from({ length: scenario.players }, (_, index) => firstSeed + index)
    const seated = <Joined extends Bot>(bot: Joined): Joined => {
      bots.push(bot)
      return bot
    }
    const scorers = seeds.splice(0, Math.ceil(Math.min(SCORERS, MOST_DRAWN / scenario.players) / scenario.rooms))
    const [guide] = await Promise.all(scorers.map((seed) => joinScorer(address, scenario, seed).then(seated)))
    await Promise.all(seeds.map((seed) => joinExtra(address, scenario, seed, guide).then(seated)))
  }
  const bots: Bot[] = []
  let turns = 0
  let stop = (): void => {}
  function playPhase(): void {
    isInFrame = true
    for (let index = turns++ % PHASES; index < bots.length; index += PHASES) bots[index].frame()
    isInFrame = false
    for (const socket of corked.splice(0)) socket.uncork()
  }
  offer({
    async join(addresses, scenario) {
      // At full speed, those who are in could leave no time for those who are still joining.
      stop = runTicks(JOINING_FRAME_RATE * PHASES, playPhase)
      for (const address of addresses) await fill(address, scenario, bots.length)
      stop()
      stop = runTicks(TICK_RATE * PHASES, playPhase)
    },
    async measure(seconds) {
      const [startMs, before] = [performance.now(), totals()]
      const measured = createScore()
      score = measured
      const load = await measureLoad(seconds, () => turns / PHASES)
      score = createScore()
      const [endMs, rates] = [performance.now(), totals()]
      for (const key of Object.keys(rates) as (keyof typeof rates)[])
        rates[key] = ((rates[key] - before[key]) / bots.length / (endMs - startMs)) * 1000
      while (measured.verdicts < measured.shots && performance.now() < endMs + VERDICT_WAIT_MS) await sleep(20)
      const { bytesDown, bytesUp, ...traffic } = rates
      return { ...load, traffic, bytesDown, bytesUp, shots: measured.shots, headshots: measured.headshots }
    },
    async leave() {
      stop()
      await Promise.all(bots.splice(0).map((bot) => bot.leave()))
    },
  })
}
