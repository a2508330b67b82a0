// A watched player's shot as it travels: its ray, followed by its hits in the form of a verdict.
import type { Vec3 } from '../../geometry/vector.ts'
import type { Sample } from '../state/draw.ts'
import {
  type BitReader,
  createReader,
  createWriter,
  finish,
  readBits,
  readCount,
  readPoint,
  restart,
  unzigzag,
  writeBits,
  writeCount,
  writePoint,
  zigzag,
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
  /** The two samples between which the player drew its first hit, since the watcher may have lost either. Or none. */
  readonly drawn: readonly Sample[]
}

/** A blast of more pellets travels with only so many of them. */
export const MAX_DIRECTIONS = 32

/** An entity with more values than this travels without its samples. */
const MAX_VALUES = 256

const writer = /* @__PURE__ */ createWriter(1024 + 18 * MAX_VALUES)

/** The bytes of a shot, for the watch with this id. */
export function writeWatchedShot(codec: VerdictCodec, watch: number, shot: WireWatchedShot): Uint8Array {
  const { time, judgedTime, weapon, launch, origin, directions, hits, drawn } = shot
  writeCount(restart(writer), watch)
  writeBits(writer, packTime(time), 32)
  writeSteps(writer, (packTime(time) - packTime(judgedTime)) | 0)
  writeCount(writer, weapon)
  writeCount(writer, launch)
  writePoint(writer, origin)
  writeCount(writer, directions.length)
  for (const direction of directions) writePoint(writer, direction)
  writeDrawn(drawn, time)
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
  const drawn = readDrawn(reader, time)
  const verdict = reader.failed ? undefined : readVerdict(codec, bytes.subarray(reader.offset))
  return verdict && { watch, time, judgedTime, weapon, launch, origin, directions, hits: verdict.hits, drawn }
}

/** The second sample's values travel as their differences from the first's. */
function writeDrawn(drawn: readonly Sample[], shotTime: number): void {
  const length = drawn.length > 0 && drawn[0].values.length <= MAX_VALUES ? drawn[0].values.length : 0
  writeCount(writer, length)
  for (const [index, { time, values }] of length > 0 ? drawn.entries() : []) {
    writeSteps(writer, Math.max((packTime(shotTime) - packTime(time)) | 0, 0))
    for (const [at, value] of values.entries())
      writeCount(writer, zigzag((value - (index > 0 ? drawn[0].values[at] : 0)) | 0))
  }
}

function readDrawn(reader: BitReader, shotTime: number): Sample[] {
  const length = readCount(reader, MAX_VALUES)
  const readSample = (base?: Int32Array): Sample => ({
    time: shotTime - readSteps(reader) / STEPS_PER_MS,
    values: Int32Array.from({ length }, (_, at) => unzigzag(readCount(reader)) + (base?.[at] ?? 0)),
  })
  if (length === 0) return []
  const from = readSample()
  return [from, readSample(from.values)]
}
