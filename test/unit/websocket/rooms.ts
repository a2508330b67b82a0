import { websocketClient } from 'bitecs-rewind/websocket/client'
import { websocketServer } from 'bitecs-rewind/websocket/server'
import { onTestFinished } from 'vitest'
import { WebSocket } from 'ws'
import * as rooms from '../geckos/rooms.ts'

export const openRoom = (options?) => rooms.openRoom(options, websocketServer)
export const join = (url: string, options?) => rooms.join(url, options, websocketClient)
export const failureOf = (url: string, options?) => rooms.failureOf(url, options, websocketClient)

/** A bare WebSocket to a room, that lasts as long as the test. Its first message is the welcome. */
export function rawSocket(url: string, options = {}, protocols = ['bitecs-rewind']) {
  const socket = new WebSocket(`${url}/.wrtc/v2/websocket`, protocols, options).on('error', () => {})
  onTestFinished(() => socket.terminate())
  return socket
}
