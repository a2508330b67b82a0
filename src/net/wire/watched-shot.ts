// A watched player's shot as it travels: its ray, followed by its hits in the form of a verdict.
import type { Vec3 } from '../../geometry/vector.ts'
import {
  createReader,
  createWriter,
  finish,
  readBits,
  readCount,
  readPoint,
  restart,
  writeBits,
  writeCount,
  writePoint,
} from './bits.ts'
import { readSteps, writeSteps } from './frame.ts'
import { packTime, restoreTime, STEPS_PER_MS } from './serial.ts'
import { readVerdict, type VerdictCodec, type WireHit, writeVerdict } from './verdict.ts'

/** One shot of a watched player. */
export interface WireWatchedShot {
  /** The tick that shows its shooter as it fired, and the moment at which it was judged. */
  readonly time: number
  readonly judgedTime: number
  readonly weapon: number
  /** The player's number for it if it launched projectiles, by which the events of those name it; else 0. */
  readonly launch: number
  readonly origin: Vec3
  readonly directions: readonly Vec3[]
  readonly hits: WireHit[]
}

/** A blast of more pellets travels with only so many of them. */
export const MAX_DIRECTIONS = 32

const writer = /* @__PURE__ */ createWriter(1024)

/** The bytes of a shot, for the watch with this id. */
export function writeWatchedShot(codec: VerdictCodec, watch: number, shot: WireWatchedShot): Uint8Array {
  const { time, judgedTime, weapon, launch, origin, directions, hits } = shot
  writeCount(restart(writer), watch)
  writeBits(writer, packTime(time), 32)
  writeSteps(writer, (packTime(time) - packTime(judgedTime)) | 0)
  writeCount(writer, weapon)
  writeCount(writer, launch)
  writePoint(writer, origin)
  writeCount(writer, directions.length)
  for (const direction of directions) writePoint(writer, direction)
  const verdict = writeVerdict(codec, { shot: codec.lastShot, reason: undefined, hits })
  const length = finish(writer)
  const bytes = new Uint8Array(length + verdict.length)
  bytes.set(writer.bytes.subarray(0, length))
  bytes.set(verdict, length)
  return bytes
}

/** The shot in these bytes, which was fired near `nearTime`, and its watch's id; or undefined if there is none. */
export function readWatchedShot(
  codec: VerdictCodec,
  bytes: Uint8Array,
  nearTime: number,
): (WireWatchedShot & { watch: number }) | undefined {
  const reader = createReader(bytes)
  const watch = readCount(reader)
  const time = restoreTime(readBits(reader, 32), nearTime)
  const judgedTime = time - readSteps(reader) / STEPS_PER_MS
  const [weapon, launch] = [readCount(reader), readCount(reader)]
  const origin = readPoint(reader)
  const directions = Array.from({ length: readCount(reader, MAX_DIRECTIONS) }, () => readPoint(reader))
  const verdict = reader.failed ? undefined : readVerdict(codec, bytes.subarray(reader.offset))
  return verdict && { watch, time, judgedTime, weapon, launch, origin, directions, hits: verdict.hits }
}
