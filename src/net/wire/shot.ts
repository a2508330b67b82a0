// A shot as it travels: one item of the client's queue. Shots are numbered by their order, from 1.
import type { Vec3 } from '../../geometry/vector.ts'
import {
  createReader,
  createWriter,
  finish,
  isSpent,
  readBits,
  readFloat,
  readPoint,
  restart,
  writeBits,
  writeFloat,
  writePoint,
} from './bits.ts'
import { readSteps, type WireFrame, writeSteps } from './frame.ts'
import { readReceipts, writeReceipts } from './serial.ts'

/** A shot, and the frame that it was aimed at. Once it is read, its counters have only their low 16 bits. */
export interface WireShot extends WireFrame {
  /** The number of the last input before it. */
  input: number
  origin: Vec3
  direction: Vec3
}

const writer = /* @__PURE__ */ createWriter(64)

/** The bytes of a shot. */
export function writeShot({ had, behind, input, origin, direction }: WireShot): Uint8Array {
  writeReceipts(restart(writer), had)
  writeSteps(writer, behind)
  writeBits(writer, input, 16)
  writePoint(writer, origin)
  for (const value of direction) writeFloat(writer, value, 32)
  return writer.bytes.slice(0, finish(writer))
}

/** The shot in these bytes, or undefined if there is none. */
export function readShot(bytes: Uint8Array): WireShot | undefined {
  const reader = createReader(bytes)
  const shot: WireShot = {
    had: readReceipts(reader, { newest: 0, mask: 0 }),
    behind: readSteps(reader),
    input: readBits(reader, 16),
    origin: readPoint(reader),
    direction: [readFloat(reader, 32), readFloat(reader, 32), readFloat(reader, 32)],
  }
  return isSpent(reader) ? shot : undefined
}
