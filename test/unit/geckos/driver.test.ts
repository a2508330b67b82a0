import { setTimeout as sleep } from 'node:timers/promises'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { createLink, createRealClock, withLink } from 'bitecs-rewind/net'
import { expect, test } from 'vitest'
import { median } from '../../../bench/harness.ts'
import { openGame } from './game.ts'
import { failureOf, join, until } from './rooms.ts'

/** The medians of `read`'s numbers over a while. */
async function watch(forMs: number, read: () => number[]) {
  const samples = []
  for (const end = performance.now() + forMs; performance.now() < end; await sleep(50)) samples.push(read())
  return samples[0].map((_, index) => median(samples.map((sample) => sample[index])))
}

test('with no UDP getting through and no fallback, joining fails in time, names the port, and leaves no player', async () => {
  const transport = geckosServer({ port: 0 })
  const game = await openGame({ maxPlayers: 1 }, transport)
  const blocked = await game.relay({ loss: 1 }, { timeoutMs: 1500 })
  const outcome = await Promise.race([game.join(blocked).catch((error) => error), sleep(3000, 'still waiting')])
  expect(outcome.reason).toBe('udp-blocked')
  expect(outcome.message).toContain(`UDP port ${transport.udpPort} on 127.0.0.1`)
  expect(game.net.connections).toEqual([])

  await game.join(geckosClient({ url: game.url }))
  expect(game.net.connections.map(({ id }) => id)).toEqual([1])
  expect((await failureOf(game.url)).reason).toBe('full')
})

test('a silent player is removed once, and late reports spare whoever has its entity by then', async () => {
  const transport = geckosServer({ port: 0 })
  const channels = []
  const { listen } = transport
  transport.listen = (host) => listen({ ...host, accept: (channel) => channels.push(channel) && host.accept(channel) })
  const game = await openGame({ timeoutMs: 1500 }, transport)
  const relay = await game.relay({})
  await game.join(relay)
  const [{ entity }] = game.net.connections
  const reportClose = channels[0].onClose

  relay.link.set({ loss: 1 })
  await until(() => game.net.connections.length === 0)
  const heir = await game.join(geckosClient({ url: game.url }))
  expect(game.net.connections[0].entity).toBe(entity)

  // The real end of the old connection gets through at last, and the transport says so twice more.
  relay.link.set({ loss: 0 })
  reportClose()
  await sleep(200)
  reportClose()
  await sleep(200)
  expect(game.net.counters.leaves).toMatchObject({ timeout: 1, left: 0 })
  expect([game.net.connections.length, heir.client.state]).toEqual([1, 'connected'])
})

test('a player whose bye is lost on UDP still gives up its place at once', async () => {
  const game = await openGame({ resumeMs: 60_000 })
  const relay = await game.relay({})
  const { client } = await game.join(relay)
  relay.link.set({ loss: 1 })
  client.close()
  await until(() => game.net.connections.length === 0)
  expect(game.net.counters.leaves).toMatchObject({ timeout: 0, left: 1 })
})

test('among 32 players one stalls for 2 s, and is soon as fresh as its twin who did not', async () => {
  const game = await openGame({ dummies: 30 })
  const relay = await game.relay({ upMs: 20, downMs: 20 })
  const staller = await game.join(relay)
  const twin = await game.join(await game.relay({ upMs: 20, downMs: 20 }))
  await sleep(1000)

  // Its script and its link both stand still, so SCTP has a backlog to get over too.
  game.players.delete(staller)
  relay.link.set({ loss: 1 })
  await sleep(2000)
  relay.link.set({ loss: 0 })
  game.players.add(staller)
  await sleep(3000)

  // The twin shares the machine's noise, so the differences hold on a busy one too.
  const [extraRttMs, extraLagMs, extraInputs] = await watch(1000, () => [
    game.net.connections[0].stats.rttMs - game.net.connections[1].stats.rttMs,
    twin.client.viewTime - staller.client.viewTime,
    staller.client.pendingInputs.length - twin.client.pendingInputs.length,
  ])
  expect(game.net.connections.length).toBe(2)
  expect(extraRttMs).toBeLessThan(40)
  expect(extraLagMs).toBeLessThan(50)
  expect(extraInputs).toBeLessThan(6)
})

test('a player who floods the driver with junk bytes is cut off, and another goes on hitting', async () => {
  const game = await openGame()
  let hits = 0
  await game.join(geckosClient({ url: game.url }), ({ status }) => status === 'hit' && hits++)
  const channel = await join(game.url)
  await game.join({ connect: async () => channel })
  const junk = new Uint8Array(200).fill(0xff)
  await until(() => {
    for (let count = 0; count < 200; count++) channel.send(junk)
    return game.net.counters.leaves.flood === 1
  })
  const before = hits
  await until(() => hits > before)
  expect(game.net.connections.map(({ id }) => id)).toEqual([1])
})

test('a script that delays its replies by 200 ms is believed for under 60 of them, thanks to SCTP', async () => {
  async function gainMs(useTransportRtt: boolean) {
    const game = await openGame({ useTransportRtt })
    const link = { upMs: 20, downMs: 20 }
    await game.join(await game.relay(link))
    await game.join(withLink(await game.relay(link), createLink({ upMs: 200 }), createRealClock()))
    await sleep(2500)
    const depthsMs = () =>
      game.net.connections.map((each) => each.view()).map(({ arrival, expected }) => arrival - expected)
    const [honestMs, delayerMs] = await watch(1000, depthsMs)
    return delayerMs - honestMs
  }
  const [bounded, unbounded] = await Promise.all([gainMs(true), gainMs(false)])
  expect(bounded).toBeLessThan(60)
  expect(unbounded).toBeGreaterThan(170)
})
