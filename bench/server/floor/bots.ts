// Clients that send as many messages as another server's did, of the same mean size.
import { once } from 'node:events'
import { WebSocket } from 'ws'
import { hostBots } from '../bots.ts'
import type { Traffic } from '../calls.ts'
import { TICK_RATE } from '../game.ts'

hostBots(async (address, { traffic }) => {
  const { messagesUp, payloadUp } = traffic as Traffic
  const message = Buffer.alloc(Math.round(payloadUp / messagesUp))
  const socket = new WebSocket(address)
  await once(socket, 'open')
  let due = Math.random()
  return {
    frame() {
      for (due += messagesUp / TICK_RATE; due >= 1; due--) socket.send(message)
    },
    leave: () => socket.close(),
  }
})
