import { geckos } from '@geckos.io/server'
import { onTestFinished } from 'vitest'
import { openHttp } from './rooms.ts'

/** An unchanged `@geckos.io/server` that lasts as long as the test. Returns its address. */
export async function stockServer(onConnection, options = {}) {
  const { server, url } = await openHttp()
  const io = geckos({ bindAddress: '127.0.0.1', ...options })
  io.addServer(server)
  // Some time after its HTTP server closes, it would end the connections and listeners of the next test too.
  server.removeAllListeners('close')
  const { connections } = io.connectionsManager
  onTestFinished(() => Promise.all([...connections.values()].map((connection) => connection.close())))
  // Every server in a process hears of the others' channels.
  io.onConnection((channel) => connections.has(channel.id) && onConnection(channel))
  return url
}
