import { runTicks } from 'bitecs-rewind'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { createLink } from 'bitecs-rewind/net'
import { onTestFinished } from 'vitest'
import { openRelay } from '../../../demo/relay/relay.ts'
import { createGame } from '../../../demo/shooter/server.ts'
import { joinAsBot } from './bot.ts'

/** A game on the real driver and real sockets, ticking in real time for as long as the test. */
export async function openGame({ dummies = 1, ...net } = {}, transport = geckosServer({ port: 0 })) {
  const game = createGame({ dummies, net })
  await game.net.listen(transport)
  const players = new Set()
  const stop = runTicks(game.rewind, () => {
    game.tick()
    for (const player of players) player.client.update()
  })
  onTestFinished(() => {
    stop()
    return game.net.close()
  })
  const url = `http://127.0.0.1:${transport.port}`
  return {
    ...game,
    url,
    /** Those in this set are given frames. */
    players,
    async join(clientTransport, onVerdict?) {
      const player = await joinAsBot(clientTransport, onVerdict)
      onTestFinished(() => player.client.close())
      players.add(player)
      return player
    },
    /** A way in whose UDP packets meet these conditions. */
    async relay(conditions, clientOptions = {}) {
      const link = createLink(conditions)
      const relay = await openRelay(link, { url, ...clientOptions })
      onTestFinished(() => relay.close())
      return { ...relay, link }
    },
  }
}
