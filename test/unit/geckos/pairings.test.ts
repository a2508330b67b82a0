// Our client and server with those of geckos.io, in all four pairings, through the real driver.
import { geckosClient, sharedChannel } from 'bitecs-rewind/geckos/client'
import { geckosServer, sharedChannels } from 'bitecs-rewind/geckos/server'
import { websocketClient } from 'bitecs-rewind/websocket/client'
import { describe, expect, test } from 'vitest'
import { openGame } from './game.ts'
import { until } from './rooms.ts'
import { stockClient } from './stock-client.ts'
import { stockServer } from './stock-server.ts'

const servers = {
  geckosServer: (net) => openGame(net, geckosServer({ port: 0 })),
  async 'a stock server'(net) {
    const transport = sharedChannels()
    const game = await openGame(net, transport)
    const url = await stockServer((channel) => {
      // More of the game's own messages than a channel would put up with as junk.
      for (let count = 0; count < 40; count++) channel.emit('news', count)
      transport.add(channel)
    })
    return { ...game, url }
  },
}

const clients = {
  geckosClient: (url) => geckosClient({ url, retries: 0 }),
  'a stock client': async (url) => sharedChannel((await stockClient(url)).client),
}

describe.each(Object.keys(servers))('on %s', (server) => {
  test.each(Object.keys(clients))('%s joins over WebRTC, hits, and leaves', async (client) => {
    const game = await servers[server]()
    let hits = 0
    const player = await game.join(await clients[client](game.url), ({ status }) => status === 'hit' && hits++)
    await until(() => hits > 0)
    expect([player.client.transport, player.client.stats.drops.malformed]).toEqual(['webrtc', 0])
    player.client.close()
    await until(() => game.net.counters.leaves.left === 1)
  })
})

test.each([geckosClient, websocketClient])('with %o, 100 kB sent just before a close all arrive', async (create) => {
  const heard = []
  const game = await openGame({ onMessage: (_, [number]) => heard.push(number) })
  const { client } = await game.join(create({ url: game.url }))
  for (let number = 0; number < 100; number++) client.send([number, 'x'.repeat(1000)])
  client.close()
  await until(() => game.net.connections.length === 0)
  expect(heard).toEqual([...Array(100).keys()])
})
