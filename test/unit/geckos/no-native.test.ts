import { expect, test, vi } from 'vitest'
import { echo, join, openRoom } from './rooms.ts'

vi.mock('node-datachannel', () => Promise.reject(new Error('Cannot find package')))

const sentence = 'needs the optional package node-datachannel'

test('without the native module a room plays over WebSocket, and says once what to install', async () => {
  const warn = vi.spyOn(console, 'warn').mockImplementation(() => {})
  const { url, transport } = await openRoom()
  const channel = await join(url)
  expect([channel.transport, transport.udpPort, await echo(channel)]).toEqual(['websocket', undefined, [1, 2, 3]])
  expect(warn.mock.calls).toEqual([[expect.stringContaining(sentence)]])
})

test('with the fallback off, both sides reject with what to install', async () => {
  await expect(openRoom({ fallback: false })).rejects.toThrow(sentence)
  await expect(join('/', { fallback: false })).rejects.toThrow(sentence)
})
