import { runTicks } from 'bitecs-rewind'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { websocketServer } from 'bitecs-rewind/websocket/server'
import { mannequin } from '../../../demo/shooter/mannequin.ts'
import { createGame } from '../../../demo/shooter/server.ts'
import { SEND_RATE, TICK_RATE, VIEW_DELAY_MS } from '../game.ts'
import { counters, hostRooms, listen } from '../rooms.ts'

const server = await listen()
hostRooms(server, async ({ players, transport, dedicated }, index) => {
  const { rewind, net, tick } = createGame({
    rewind: { tickRate: TICK_RATE, viewDelayMs: VIEW_DELAY_MS },
    net: { maxPlayers: players, sendRate: SEND_RATE },
    body: mannequin,
    pushMs: 0,
  })
  const place = { server, path: `/${index}` }
  await net.listen(transport === 'webrtc' ? geckosServer({ ...place, fallback: false }) : websocketServer(place))
  const countedTick = (): void => {
    counters.ticks++
    tick()
  }
  const stop = runTicks(rewind, countedTick, { dedicated })
  return {
    path: String(index),
    close() {
      stop()
      return net.close()
    },
  }
})
