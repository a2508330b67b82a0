// What runs in the page: one player at a time, who keeps a record of how its connection ends.
import { createWorld } from 'bitecs'
import { runTicks } from 'bitecs-rewind'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { createNetClient } from 'bitecs-rewind/net'
import { websocketClient } from 'bitecs-rewind/websocket/client'
import { createElement, StrictMode, useEffect, useMemo } from 'react'
import { createRoot } from 'react-dom/client'
import { createState, protocol } from '../../demo/shooter/rules.ts'

export const player = { client: undefined, heard: 0, reason: undefined }

export async function join(transport: 'webrtc' | 'websocket') {
  const client = createNetClient(createWorld(), {
    protocol,
    components: createState(),
    onMessage: () => player.heard++,
    onClose: (reason) => Object.assign(player, { reason }),
  })
  Object.assign(player, { client, heard: 0, reason: undefined })
  await client.connect(transport === 'webrtc' ? geckosClient({ fallback: false }) : websocketClient())
  runTicks(60, () => client.update())
  // As the manual advises, and later than any listener of the transport's.
  addEventListener('pagehide', () => client.close())
}

export function sendAndClose(messages: string[]) {
  for (const message of messages) player.client.send(message)
  player.client.close()
}

export const mounts = { effects: 0, clients: new Set() }

/** Mounts two players in StrictMode, which runs each effect, its clean-up, and the effect again. */
export function mountInReact() {
  const createClient = () => createNetClient(createWorld(), { protocol, components: createState() })
  function play(client) {
    mounts.effects++
    mounts.clients.add(client)
    client.connect(geckosClient())
    return () => client.close()
  }
  function Game() {
    const kept = useMemo(createClient, [])
    useEffect(() => play(kept), [kept])
    useEffect(() => play(createClient()), [])
    return null
  }
  createRoot(document.createElement('div')).render(createElement(StrictMode, null, createElement(Game)))
}
