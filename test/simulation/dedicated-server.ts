// A game in a process of its own, since a dedicated loop would block the test's. It answers each message with its figures.
import { setTimeout as sleep } from 'node:timers/promises'
import { runTicks } from 'bitecs-rewind'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { mannequin } from '../../demo/shooter/mannequin.ts'
import { createGame } from '../../demo/shooter/server.ts'

const { dedicated, publicAddress } = JSON.parse(process.argv[2])
const { rewind, net, tick } = createGame({ body: mannequin, pushMs: 0, dummies: 2, net: { sendRate: 30 } })

const sleeps = { all: 0, inLogins: 0 }
const { wait } = Atomics
Atomics.wait = (...args) => {
  sleeps.all++
  return wait(...args)
}

/** A login that waits five times, as for a database. */
async function authorize(token) {
  const before = sleeps.all
  for (let query = 0; query < 5; query++) await sleep(1)
  sleeps.inLogins += sleeps.all - before
  return token
}
const transport = geckosServer({ port: 0, publicAddress, authorize })
await net.listen(transport)

const rewinds = new Map()
function play() {
  tick()
  for (const { shooter, time, status } of rewind.results)
    if (status !== 'rejected') rewinds.set(shooter, [...(rewinds.get(shooter) ?? []), performance.now() - time])
}
runTicks(rewind, play, { dedicated })

const figuresOf = ({ identity, entity, stats }) => [identity, { rttMs: stats.rttMs, rewinds: rewinds.get(entity) }]
process.on('message', () => process.send({ sleeps, ...Object.fromEntries(net.connections.map(figuresOf)) }))
process.on('SIGTERM', () => net.close().then(() => process.exit(0)))
process.on('disconnect', () => process.exit(1))
process.send({ port: transport.port, udpPort: transport.udpPort })
