import { check } from '../../check.ts'
import { isLocal } from '../shared/address.ts'
import { type Admission, createPendingPool } from '../shared/admission.ts'
import { type HttpTransport, httpTransport, type Undo } from '../shared/listen.ts'
import type { Routes } from '../shared/mount.ts'
import { DEFAULT_PORT, loopbackOf } from '../shared/protocol.ts'
import type { Authorize } from '../shared/server-options.ts'
import { webSocketRoutes } from '../websocket/routes.ts'
import { loadNative, type Native } from './native.ts'
import { closeAll, takeOver, type WebRtcRoom } from './offers.ts'
import { type GeckosServerOptions, type GeckosServerSettings, serverSchema } from './server-options.ts'
import { serveSignalling } from './signalling.ts'
import { bindAddress, holdUdpPort } from './udp-port.ts'

export { type SharedChannels, sharedChannels } from './shared-server.ts'
export type { Authorize, GeckosServerOptions }

/** A room that takes players over WebRTC, or else WebSocket. */
export interface GeckosServer extends HttpTransport {
  /** The UDP port of the game's traffic, while the room listens for WebRTC. */
  readonly udpPort: number | undefined
}

async function openWebRtc(
  native: Native,
  settings: GeckosServerSettings,
  admission: Admission,
  undo: Undo,
): Promise<WebRtcRoom> {
  // geckos.io imports the native module, so it too must wait until it is needed.
  const { geckos } = await import('@geckos.io/server')
  const sameNumber = settings.server ? 0 : (settings.port ?? DEFAULT_PORT)
  // geckos.io takes no UDP port below 1025.
  const udp = await holdUdpPort(native, settings.host, settings.udpPort ?? (sameNumber > 1024 ? sameNumber : 0))
  const io = geckos({
    bindAddress: bindAddress(settings.host),
    iceServers: settings.iceServers,
    portRange: { min: udp.port, max: udp.port },
  })
  const room: WebRtcRoom = {
    io,
    admission,
    settings,
    udpPort: udp.port,
    peers: new Map(),
    offers: new Map(),
    channels: new Map(),
    places: createPendingPool(),
    natives: new Set(),
    isClosed: false,
  }
  undo.push(() => closeAll(room).then(udp.release))
  return room
}

function routesOf(
  room: WebRtcRoom | undefined,
  settings: GeckosServerSettings,
  admission: Admission,
  undo: Undo,
): Routes {
  const sockets = webSocketRoutes(admission, undo, room && ((id) => takeOver(room, id)))
  return {
    request: room ? (request, response) => serveSignalling(room, request, response) : sockets.request,
    upgrade(request, stream, head): void {
      // The game's HTTP server may be open to all, but a room whose `host` is loopback is for this machine alone.
      if (settings.fallback && (isLocal(request) || !loopbackOf(settings.host))) sockets.upgrade(request, stream, head)
      else stream.destroy()
    },
  }
}

/**
 * The server's side of the default transport: geckos.io's WebRTC, and WebSocket for players who cannot use it. By
 * default only this machine can reach it, on port 9208.
 */
export function geckosServer(options: GeckosServerOptions = {}): GeckosServer {
  const settings = check('the options of geckosServer', serverSchema, options)
  let room: WebRtcRoom | undefined
  const transport = httpTransport('geckosServer', settings, async (admission, undo) => {
    const native = await loadNative(settings.fallback)
    room = native && (await openWebRtc(native, settings, admission, undo))
    return routesOf(room, settings, admission, undo)
  })
  return {
    listen: transport.listen,
    close: transport.close,
    get port(): number | undefined {
      return transport.port
    },
    get udpPort(): number | undefined {
      return room?.isClosed ? undefined : room?.udpPort
    },
  }
}
