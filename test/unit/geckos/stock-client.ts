import { geckos } from '@geckos.io/client'
import { RTCPeerConnection, RTCSessionDescription } from 'node-datachannel/polyfill'
import { onTestFinished, vi } from 'vitest'

class LoopbackConnection extends RTCPeerConnection {
  constructor(configuration) {
    super({ ...configuration, bindAddress: '127.0.0.1' })
  }

  // The stock client leaves this promise unhandled, and may call after its own close.
  addIceCandidate = (candidate) => super.addIceCandidate(candidate).catch(() => {})
}

/** An unchanged `@geckos.io/client`, connected, with the WebRTC objects under it. */
export async function stockClient(url: string) {
  vi.stubGlobal('RTCPeerConnection', LoopbackConnection)
  vi.stubGlobal('RTCSessionDescription', RTCSessionDescription)
  const client = geckos({ url, port: null })
  await new Promise((resolve, reject) => client.onConnect((error) => (error ? reject(error) : resolve(0))))
  const { localPeerConnection: peer, dataChannel: data } = client.connectionsManager
  onTestFinished(() => peer.close())
  return { client, peer, data }
}
