// Sends one datagram over WebRTC and back. It imports only the published names, so it runs in any project that has
// installed the package, and it ends by itself only if closing leaves nothing open.
import assert from 'node:assert/strict'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { geckosServer } from 'bitecs-rewind/geckos/server'

const server = geckosServer({ port: 0, fallback: false })
await server.listen({
  isFull: () => false,
  accept(channel) {
    channel.onMessage = (bytes) => channel.send(bytes.toReversed())
  },
})

const channel = await geckosClient({ url: `http://127.0.0.1:${server.port}` }).connect()
const resend = setInterval(() => channel.send(Uint8Array.of(1, 2, 3)), 20)
const reply = await new Promise((resolve) => {
  channel.onMessage = (bytes) => resolve([...bytes])
})
clearInterval(resend)
channel.close()
await server.close()

assert.deepEqual(reply, [3, 2, 1])
assert.equal(globalThis.RTCPeerConnection, undefined)
console.log('round trip complete')
// This must fire before V8's first idle collection, at 8 s, which would free a forgotten native object.
setTimeout(() => assert.fail('Something is still open.'), 5000).unref()
