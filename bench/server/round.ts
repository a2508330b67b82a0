import { setTimeout as sleep } from 'node:timers/promises'
import type { BotCalls, Load, Play, Scenario, ServerCalls } from './calls.ts'
import { bundle, type Program, start } from './program.ts'

/** A server and its bots. Both outlive their rooms, so that their code stays compiled from one round to the next. */
export interface Contender {
  server: Program<ServerCalls>
  bots: Program<BotCalls>
}

/** What one round measured. */
export interface Round {
  server: Load
  bots: Play
}

/** Builds and starts the two programs of a folder, from this checkout or from another. */
export async function startContender(folder: 'ours' | 'colyseus', checkout?: string): Promise<Contender> {
  const scripts = await bundle(folder, checkout)
  return { server: start(scripts.server, 'server'), bots: start(scripts.bots, 'bots') }
}

/** Opens and fills the rooms, lets them settle, measures, and closes them. */
export async function playRound(
  { server, bots }: Contender,
  scenario: Scenario,
  settleSeconds: number,
  seconds: number,
): Promise<Round> {
  await bots.join(await server.open(scenario), scenario)
  await sleep(1000 * settleSeconds)
  const [load, play] = await Promise.all([server.measure(seconds), bots.measure(seconds)])
  await bots.leave()
  await server.close()
  return { server: load, bots: play }
}

/** Ends both programs. */
export function stopContender({ server, bots }: Contender): void {
  server.stop()
  bots.stop()
}

/** Of all the rounds' shots, those that were confirmed as headshots. One with no verdict is a miss. */
export function confirmedShare(rounds: Round[]): string {
  const total = (key: 'shots' | 'headshots'): number => rounds.reduce((sum, { bots }) => sum + bots[key], 0)
  return `${((100 * total('headshots')) / total('shots')).toFixed(2)}% of ${total('shots').toLocaleString('en')}`
}
