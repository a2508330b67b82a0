import { runTicks } from 'bitecs-rewind'
import { geckosServer } from 'bitecs-rewind/geckos/server'
import { createLink } from 'bitecs-rewind/net'
import { onTestFinished } from 'vitest'
import { createGallery } from '../../bench/soak/gallery.ts'
import { joinGallery } from '../../bench/soak/player.ts'
import { openRelay } from '../../demo/relay/relay.ts'

/** A game on the real driver and real WebRTC, ticking in real time for as long as the test. */
export async function openGallery(options = {}, transport = geckosServer({ port: 0 })) {
  const gallery = createGallery(options)
  await gallery.net.listen(transport)
  const players = new Set()
  const stop = runTicks(gallery.rewind, () => {
    gallery.tick()
    for (const player of players) player.frame()
  })
  onTestFinished(() => {
    stop()
    return gallery.net.close()
  })
  const url = `http://127.0.0.1:${transport.port}`
  return {
    ...gallery,
    url,
    /** Those in this set are given frames. */
    players,
    async join(clientTransport, onVerdict?) {
      const player = await joinGallery(clientTransport, onVerdict)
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
