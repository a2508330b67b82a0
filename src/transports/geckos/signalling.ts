import type { IncomingMessage, ServerResponse } from 'node:http'
import * as v from 'valibot'
import { allowsOrigin, failJoin, refuse, respond } from '../shared/admission.ts'
import { candidatesFor, hangUp, passOnBye, startOffer, type WebRtcRoom } from './offers.ts'
import type { ServerPeer } from './peer.ts'

/** A browser's answer is about 600 bytes. */
const MAX_BODY_BYTES = 16_384

const ROUTE = /\/connections(?:\/(\w+)\/([\w-]+))?$/

const answerSchema = v.pipe(v.string(), v.parseJson(), v.object({ type: v.literal('answer'), sdp: v.string() }))

/** The body as text, or undefined as soon as it is too long or cut short. */
function readBody(request: IncomingMessage): Promise<string | undefined> {
  return new Promise((resolve) => {
    let body = ''
    request.setEncoding('latin1')
    request.on('data', (chunk: string) => {
      if (body.length + chunk.length <= MAX_BODY_BYTES) body += chunk
      else resolve(undefined)
    })
    request.on('end', () => resolve(body))
    request.on('close', () => resolve(undefined))
  })
}

/** Whether `body` was the peer's first answer, and a good one. A bad one closes the connection. */
function takeAnswer(peer: ServerPeer, body: string): boolean {
  if (peer.isAnswered) return false
  try {
    peer.setAnswer(v.parse(answerSchema, body).sdp)
    peer.isAnswered = true
  } catch {
    peer.channel.close()
  }
  return peer.isAnswered
}

async function route(room: WebRtcRoom, request: IncomingMessage): Promise<number | object> {
  const body = await readBody(request)
  if (body === undefined) return 413
  if (request.method === 'OPTIONS') return 204
  if (!allowsOrigin(room.admission, request)) return refuse(room.admission, 'origin')
  const [known, id, action] = ROUTE.exec(request.url ?? '') ?? []
  if (!known) return 404
  if (id === undefined) return request.method === 'POST' ? startOffer(room, request) : 404
  const peer = room.peers.get(id)
  switch (`${request.method} ${action}`) {
    case 'POST remote-description':
      if (!peer) return 404
      return takeAnswer(peer, body) ? candidatesFor(room, id, request) : 400
    // The rest succeed even for an unknown id: a browser sends them after a close too, and logs a 404 as an error.
    case 'GET additional-candidates':
      return candidatesFor(room, id, request)
    case 'POST close':
      hangUp(room, id)
      return 200
    case 'POST bye':
      passOnBye(room, id, Buffer.from(body, 'latin1'))
      return 200
    default:
      return 404
  }
}

/** Answers one request of geckos.io's signalling protocol. */
export async function serveSignalling(
  room: WebRtcRoom,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  respond(response, await route(room, request).catch(failJoin))
}
