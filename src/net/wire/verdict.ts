// A verdict as it travels: one item of the server's queue. Verdicts arrive in order, so each can build on those before.
import type { Vec3 } from '../../geometry/vector.ts'
import {
  type BitReader,
  createReader,
  createWriter,
  finish,
  isSpent,
  readCount,
  readFlag,
  readFloat,
  readPoint,
  readText,
  restart,
  unzigzag,
  writeCount,
  writeFlag,
  writeFloat,
  writePoint,
  writeText,
  zigzag,
} from './bits.ts'

/** A hit on one holder of one of the server's entity ids. */
export interface WireHit {
  serverEid: number
  life: number
  zone: string
  damage: number
  bone: string
  point: Vec3
}

/** What became of a shot. With neither a reason nor a hit, it missed. */
export interface WireVerdict {
  shot: number
  /** Why it was rejected. */
  reason: string | undefined
  hits: WireHit[]
}

/** What one end of a connection remembers of the verdicts so far. */
export interface VerdictCodec {
  lastShot: number
  /** The zones, bones and reasons that have been spelt out. From then on each travels as its index. */
  readonly names: string[]
}

/** Past this many names, further ones are spelt out every time. */
const MAX_NAMES = 1024
/** A verdict tells of no more hits than fit in this many bytes, which is thousands. */
const MAX_BYTES = 60_000
/** A hit takes less than this, with both of its names spelt out. */
const MOST_HIT_BYTES = 2000
const MOST_WHOLE_DAMAGE = 2 ** 30

const writer = /* @__PURE__ */ createWriter(MAX_BYTES + MOST_HIT_BYTES)

/** The state of an end that has had no verdict. */
export const createVerdictCodec = (): VerdictCodec => ({ lastShot: 0, names: [] })

/** The bytes of the next verdict. */
export function writeVerdict(codec: VerdictCodec, { shot, reason, hits }: WireVerdict): Uint8Array {
  writeCount(restart(writer), zigzag(shot - codec.lastShot - 1))
  codec.lastShot = shot
  if (writeFlag(writer, reason !== undefined)) writeName(codec, reason ?? '')
  for (let index = 0; writeFlag(writer, index < hits.length && writer.length < 8 * MAX_BYTES); index++) {
    const { serverEid, life, zone, damage, bone, point } = hits[index]
    writeCount(writer, serverEid)
    writeCount(writer, life)
    writeName(codec, zone)
    const isWhole = Number.isInteger(damage) && damage >= 0 && damage < MOST_WHOLE_DAMAGE
    if (writeFlag(writer, isWhole)) writeCount(writer, damage)
    else writeFloat(writer, Math.min(damage, Number.MAX_VALUE), 64)
    writeName(codec, bone)
    writePoint(writer, point)
  }
  return writer.bytes.slice(0, finish(writer))
}

/** The next verdict, or undefined if the bytes hold none. */
export function readVerdict(codec: VerdictCodec, bytes: Uint8Array): WireVerdict | undefined {
  const reader = createReader(bytes)
  codec.lastShot += unzigzag(readCount(reader)) + 1
  const reason = readFlag(reader) ? readName(codec, reader) : undefined
  const hits: WireHit[] = []
  while (readFlag(reader) && !reader.failed)
    hits.push({
      serverEid: readCount(reader),
      life: readCount(reader),
      zone: readName(codec, reader),
      damage: readFlag(reader) ? readCount(reader) : readFloat(reader, 64),
      bone: readName(codec, reader),
      point: readPoint(reader).map(rounded) as Vec3,
    })
  return isSpent(reader) ? { shot: codec.lastShot, reason, hits } : undefined
}

/** Four decimals hide the rounding to 32 bits, and are finer than a decal in any units that a game uses. */
const rounded = (value: number): number => Math.round(value * 1e4) / 1e4 + 0

function writeName({ names }: VerdictCodec, name: string): void {
  const index = names.indexOf(name)
  writeCount(writer, index + 1)
  if (index >= 0) return
  writeText(writer, name)
  if (names.length < MAX_NAMES) names.push(name)
}

function readName({ names }: VerdictCodec, reader: BitReader): string {
  const index = readCount(reader, names.length) - 1
  if (index >= 0) return names[index]
  const name = readText(reader)
  if (names.length < MAX_NAMES) names.push(name)
  return name
}
