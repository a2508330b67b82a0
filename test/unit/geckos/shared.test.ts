import { sharedChannel } from 'bitecs-rewind/geckos/client'
import { sharedChannels } from 'bitecs-rewind/geckos/server'
import { expect, test } from 'vitest'
import { echo, echoHost, until } from './rooms.ts'
import { stockClient } from './stock-client.ts'
import { stockServer } from './stock-server.ts'

test('the driver and the game share stock geckos.io channels, and each sees only its own messages', async () => {
  const transport = sharedChannels()
  expect(() => transport.add({})).toThrow('Await listen() first')
  const host = echoHost()
  await transport.listen(host)
  const sources = []
  function onConnection(source) {
    sources.push(source)
    source.on('chat', (text) => source.emit('chat', `you said ${text}`))
    source.onRaw((bytes) => source.raw.emit(bytes))
    transport.add(source)
  }
  const url = await stockServer(onConnection, { authorization: async () => ({ name: 'ada' }) })

  const { client, peer } = await stockClient(url)
  const heard = new Set()
  client.on('chat', (text) => heard.add(text))
  client.onRaw((bytes) => heard.add(new Uint8Array(bytes).join()))
  const channel = await sharedChannel(client).connect()
  expect(await echo(channel)).toEqual([1, 2, 3])
  client.emit('chat', 'hello')
  client.raw.emit(Uint8Array.of(8, 9))
  await until(() => heard.size === 2)
  expect(heard).toEqual(new Set(['you said hello', '8,9']))
  expect(new Set(host.received.map(String))).toEqual(new Set(['1,2,3']))
  expect(host.channels[0].identity).toEqual({ name: 'ada' })

  // The match ends and the next begins, on the same connection.
  host.channels[0].close()
  channel.close()
  client.emit('chat', 'again')
  await until(() => heard.has('you said again'))
  transport.add(sources[0])
  expect(await echo(await sharedChannel(client).connect(), [4])).toEqual([4])

  peer.close()
  await until(() => host.closes === 2)
  await expect(sharedChannel(client).connect()).rejects.toThrow('is not open')
})
