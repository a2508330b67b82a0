// The long runs over real WebRTC on loopback: connects in cold bursts, then a full room with churn.
import { type ChildProcess, fork } from 'node:child_process'
import { once } from 'node:events'
import { setTimeout as sleep } from 'node:timers/promises'
import { parseArgs } from 'node:util'
import * as v from 'valibot'
import { amount, median, printTable } from '../harness.ts'
import type { Tally } from './players-process.ts'
import type { Sample } from './server-process.ts'

const BURST_SIZE = 50
const PLAYERS = 64
const SAMPLES = 10
/** The most that each figure may rise from the early samples, after a warm-up, to the last. */
const FLAT = { heapMb: 2, rssMb: 10, medianRttMs: 10 }

const { values } = parseArgs({
  options: { bursts: { type: 'string', default: '10' }, minutes: { type: 'string', default: '10' } },
})
const { bursts, minutes } = v.parse(v.object({ bursts: amount, minutes: amount }), values)

function start(file: string, ...args: string[]): ChildProcess {
  const child = fork(new URL(file, import.meta.url), args, { execArgv: [...process.execArgv, '--expose-gc'] })
  return child.on('exit', (code, signal) => {
    if (!child.killed) throw new Error(`${file} ended with ${signal ?? `code ${code}`}.`)
  })
}

const next = async <Message>(child: ChildProcess): Promise<Message> => (await once(child, 'message'))[0]

function ask<Message>(child: ChildProcess): Promise<Message> {
  child.send('')
  return next(child)
}

/** Starts a new server and `count` new players, and returns once each has joined or failed to. */
async function fillRoom(count: number): Promise<{ server: ChildProcess; players: ChildProcess; tally: Tally }> {
  const server = start('server-process.ts')
  const players = start('players-process.ts', await next<string>(server), String(count))
  return { server, players, tally: await next<Tally>(players) }
}

function report(name: string, passed: boolean): void {
  console.log(`\n${passed ? 'ok' : 'FAILED'}: ${name}`)
  if (!passed) process.exitCode = 1
}

async function runBursts(): Promise<void> {
  let joins = 0
  for (let burst = 0; burst < bursts; burst++) {
    const { server, players, tally } = await fillRoom(BURST_SIZE)
    joins += tally.joins
    for (const child of [players, server]) child.kill()
  }
  const tries = bursts * BURST_SIZE
  report(`${joins} of ${tries} first tries joined, ${BURST_SIZE} at once, each burst in new processes`, joins === tries)
}

async function runChurn(): Promise<void> {
  const { server, players } = await fillRoom(PLAYERS)
  await ask(server)
  const samples: Sample[] = []
  while (samples.length < SAMPLES) {
    await sleep((minutes * 60_000) / SAMPLES)
    samples.push(await ask(server))
  }
  const { joins, failedJoins, dropped, shots, headshots } = await ask<Tally>(players)
  for (const child of [players, server]) child.kill()

  printTable(`The server, with ${PLAYERS} players of whom four a second are replaced`, [
    [
      'Minute',
      'Players',
      'Leaves',
      'Round trip, ms',
      'Heap, MB',
      'RSS, MB',
      'Tick p50, ms',
      'Tick p99, ms',
      'CPU a tick, ms',
    ],
    ...samples.map((sample, index) => [((index + 1) * minutes) / SAMPLES, ...Object.values(sample)]),
  ])
  console.log(`\n${headshots} of ${shots} shots, aimed at where a standing head would be, hit a head.`)
  report(`${joins} joins, ${failedJoins} failed, ${dropped} dropped`, failedJoins + dropped === 0)
  for (const [key, most] of Object.entries(FLAT)) {
    const series = samples.map((sample) => sample[key as keyof Sample])
    const rise = median(series.slice(-3)) - median(series.slice(1, 4))
    report(`${key} rose by ${rise.toFixed(1)}, of at most ${most}`, rise <= most)
  }
}

if (bursts > 0) await runBursts()
if (minutes > 0) await runChurn()
