import { fingerprintOf, type Protocol } from '../protocol.ts'
import {
  type BitReader,
  type BitWriter,
  createReader,
  createWriter,
  finish,
  isSpent,
  MAX_TEXT_BYTES,
  readBits,
  readCount,
  readFlag,
  readFloat,
  readText,
  writeBits,
  writeCount,
  writeFlag,
  writeFloat,
  writeText,
} from './bits.ts'

/** The first bits of each kind of datagram. The first three kinds take a whole byte, as in every version. */
export const KIND = { greeting: 1, hello: 2, bye: 3, serverPacket: 4, clientPacket: 5, lastPacket: 6 } as const
/** The bits that the other kinds take. */
export const KIND_BITS = 3

/** Rises whenever the wire format changes. */
export const WIRE_VERSION = 3

/** What each side says of itself before a client joins. */
export interface Hello {
  version: number
  name: string
  fingerprint: number
  /** The secret with which a player comes back. The server gives one, and a client that is coming back shows it. */
  token: string
}

/** The server's hello, with the settings that a client needs. */
export interface Greeting extends Hello {
  tickRate: number
  viewDelayMs: number
  time: number
  /** How long a player's place is held, and after what silence its client should open another channel. */
  resumeMs: number
  silenceMs: number
  syncWeapons: boolean
}

const BYE_REASONS = ['left', 'timeout', 'flood', 'backlog', 'kicked', 'shutdown', 'full', 'protocol'] as const

/** The last datagram on a channel: why it is closing. */
export interface Bye {
  reason: (typeof BYE_REASONS)[number]
  detail: string
  /** The number of the last piece of the messages before it, if those are worth waiting for. */
  lastPiece?: number
}

function datagram(kind: number, write: (writer: BitWriter) => void): Uint8Array {
  const writer = createWriter(MAX_TEXT_BYTES + 256)
  writeBits(writer, kind, 8)
  write(writer)
  return writer.bytes.subarray(0, finish(writer))
}

function putHello(writer: BitWriter, { version, fingerprint, name }: Hello): void {
  writeBits(writer, version, 8)
  writeBits(writer, fingerprint, 32)
  writeText(writer, name)
}

const takeHello = (reader: BitReader): Omit<Hello, 'token'> => ({
  version: readBits(reader, 8),
  fingerprint: readBits(reader, 32),
  name: readText(reader),
})

/** What this release says of itself when it speaks `protocol`. */
export const helloOf = (protocol: Protocol, token: string): Hello => ({
  version: WIRE_VERSION,
  name: protocol.name,
  fingerprint: fingerprintOf(protocol),
  token,
})

/** The client's answer to a greeting. */
export const writeHello = (hello: Hello): Uint8Array =>
  datagram(KIND.hello, (writer) => {
    putHello(writer, hello)
    writeText(writer, hello.token)
  })

/** Undefined if the bytes are no hello. Anything may follow it, so that a later version can still be named. */
export function readHello(bytes: Uint8Array): Hello | undefined {
  const reader = createReader(bytes.subarray(1))
  const hello = takeHello(reader)
  const token = hello.version === WIRE_VERSION ? readText(reader) : ''
  return bytes[0] === KIND.hello && !reader.failed ? { ...hello, token } : undefined
}

/** What the server repeats on a new channel until it is answered. */
export const writeGreeting = (greeting: Greeting): Uint8Array =>
  datagram(KIND.greeting, (writer) => {
    putHello(writer, greeting)
    for (const value of [greeting.tickRate, greeting.viewDelayMs, greeting.time]) writeFloat(writer, value, 64)
    for (const value of [greeting.resumeMs, greeting.silenceMs]) writeCount(writer, Math.ceil(value))
    writeText(writer, greeting.token)
    writeFlag(writer, greeting.syncWeapons)
  })

/** Undefined if the bytes are no greeting. */
export function readGreeting(bytes: Uint8Array): Greeting | undefined {
  const reader = createReader(bytes.subarray(1))
  const hello = takeHello(reader)
  const [tickRate, viewDelayMs, time] = [readFloat(reader, 64), readFloat(reader, 64), readFloat(reader, 64)]
  const rest =
    hello.version === WIRE_VERSION
      ? {
          resumeMs: readCount(reader),
          silenceMs: readCount(reader),
          token: readText(reader),
          syncWeapons: readFlag(reader),
        }
      : { resumeMs: 0, silenceMs: 0, token: '', syncWeapons: false }
  const isSane = tickRate > 0 && tickRate <= 1e4 && viewDelayMs >= 0 && viewDelayMs <= 6e4 && Math.abs(time) < 2 ** 46
  return bytes[0] === KIND.greeting && !reader.failed && isSane
    ? { ...hello, tickRate, viewDelayMs, time, ...rest }
    : undefined
}

/** Says why a channel is about to close. */
export const writeBye = ({ reason, detail, lastPiece }: Bye): Uint8Array =>
  datagram(KIND.bye, (writer) => {
    writeBits(writer, BYE_REASONS.indexOf(reason), 3)
    writeText(writer, detail)
    if (lastPiece !== undefined) writeBits(writer, lastPiece, 16)
  })

/** Undefined if the bytes are no bye. */
export function readBye(bytes: Uint8Array): Bye | undefined {
  if (bytes[0] !== KIND.bye) return undefined
  const reader = createReader(bytes.subarray(1))
  const bye = { reason: BYE_REASONS[readBits(reader, 3)], detail: readText(reader) }
  const lastPiece = isSpent(reader) ? undefined : readBits(reader, 16)
  return isSpent(reader) ? { ...bye, lastPiece } : undefined
}

/** The sentence that says why two sides cannot play together, or undefined if they can. */
export function mismatchOf(server: Hello, client: Hello): string | undefined {
  const [serverName, clientName] = [JSON.stringify(server.name), JSON.stringify(client.name)]
  if (server.version !== client.version)
    return `the server speaks wire format ${server.version} and the client ${client.version}. Give both the same release of the library.`
  if (server.name !== client.name)
    return `the server speaks the protocol ${serverName} and the client ${clientName}. Connect to a server of the same game.`
  if (server.fingerprint !== client.fingerprint)
    return `the server and the client declare different fields for the protocol ${serverName}. Give both the same build.`
  return undefined
}
