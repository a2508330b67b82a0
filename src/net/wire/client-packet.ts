import type { Vec3 } from '../../geometry/vector.ts'
import type { InputLayout } from '../state/input.ts'
import {
  type BitReader,
  type BitWriter,
  createReader,
  createWriter,
  finish,
  isSpent,
  readBits,
  readCount,
  readFloat,
  restart,
  restartReader,
  unzigzag,
  writeBits,
  writeCount,
  writeFloat,
  zigzag,
} from './bits.ts'
import { KIND, KIND_BITS } from './control.ts'
import { RECEIPT_SPAN, type Receipts } from './serial.ts'
import { type Chunk, NO_CHUNKS, readChunks, writeChunks } from './stream.ts'

/** The frame that a shot or an input was made on. */
export interface WireFrame {
  /** Its moment, counted as the packet's echo is. */
  echo: number
  /** The snapshots that it was drawn from. Only those that the packet acknowledges can travel. */
  had: Receipts
}

/** An input as it travels. */
export interface WireInput extends WireFrame {
  steps: number[]
}

/** A shot as it travels. */
export interface WireShot extends WireFrame {
  /** How many of the inputs up to `lastInput` came after it. */
  inputsSince: number
  origin: Vec3
  direction: Vec3
}

/** All that a client sends once it has joined. Once read, its counters have only their low bits. */
export interface ClientPacket {
  readonly layout: InputLayout
  /** Undefined on a reliable channel, where nothing is doubled or reordered. */
  number: number | undefined
  readonly acks: Receipts
  /** How long ago the newest snapshot arrived. */
  holdMs: number
  /**
   * The moment last drawn, less the time of the snapshot `acks.newest`, both as `packTime` gives them. So it is 0 for
   * a held frame and otherwise below. Undefined from a client that is not drawing.
   */
  echo: number | undefined
  /** Undefined while the server knows. */
  verdictChunksReceived: number | undefined
  messageChunksReceived: number | undefined
  /** The number of the newest input, and how many of its bits travel. */
  lastInput: number
  lastInputBits: 8 | 32
  /** The first `inputCount` are in use. They are consecutive, newest first. */
  readonly inputs: WireInput[]
  inputCount: number
  /** The first `shotCount` are in use. They are consecutive from number `firstShot`. */
  readonly shots: WireShot[]
  shotCount: number
  firstShot: number
  messages: readonly Chunk[]
}

/** The most inputs in a packet. */
export const MAX_INPUTS = 32
/** The most shots in a packet. */
export const MAX_SHOTS = 28
/** The longest hold that can be told. Such an acknowledgement gives no round trip. */
export const MAX_HOLD_MS = 255

const HOLD_STEPS_PER_MS = 4
const HOLD_BITS = 10
/** The step between two echoes is mostly a frame or a view delay, so its low bits are not worth a count's code. */
const ECHO_LOW_BITS = 11
/** Past this, 32 bits would round an origin by more than 1/8000 of a unit. */
const FAR_ORIGIN = 4096

// Holds the largest packet that the limits above allow; the caller trims one that is too long to send.
const writer = /* @__PURE__ */ createWriter(14_000)
const reader = /* @__PURE__ */ createReader(/* @__PURE__ */ new Uint8Array(0))

/** An empty packet. Each side keeps one and fills it again and again. */
export const createClientPacket = (layout: InputLayout): ClientPacket => ({
  layout,
  number: undefined,
  acks: { newest: 0, mask: -1 },
  holdMs: 0.5,
  echo: undefined,
  verdictChunksReceived: undefined,
  messageChunksReceived: undefined,
  lastInput: 0,
  lastInputBits: 8,
  inputs: Array.from({ length: MAX_INPUTS }, () => ({ ...blankFrame(), steps: layout.map(() => 0) })),
  inputCount: 0,
  shots: Array.from({ length: MAX_SHOTS }, () => ({
    ...blankFrame(),
    inputsSince: 0,
    origin: [0.5, 0.5, 0.5],
    direction: [0.5, 0.5, 0.5],
  })),
  shotCount: 0,
  firstShot: 0,
  messages: NO_CHUNKS,
})

const blankFrame = (): WireFrame => ({ echo: 0, had: { newest: 0, mask: -1 } })

/** The packet's bytes, valid until the next call. */
export function writeClientPacket(packet: ClientPacket): Uint8Array {
  const { acks } = packet
  writeBits(restart(writer), KIND.clientPacket, KIND_BITS)
  writeOptionalSerial(writer, packet.number)
  writeBits(writer, acks.newest, 16)
  if (writeFlag(writer, acks.mask !== -1)) writeBits(writer, acks.mask, 32)
  writeBits(writer, Math.round(Math.min(packet.holdMs, MAX_HOLD_MS) * HOLD_STEPS_PER_MS), HOLD_BITS)
  if (writeFlag(writer, packet.echo !== undefined)) writeEcho(writer, packet.echo ?? 0, 0)
  writeOptionalSerial(writer, packet.verdictChunksReceived)
  writeOptionalSerial(writer, packet.messageChunksReceived)
  writeFlag(writer, packet.lastInputBits === 32)
  writeBits(writer, packet.lastInput, packet.lastInputBits)
  writeInputs(writer, packet)
  writeShots(writer, packet)
  writeChunks(writer, packet.messages)
  return writer.bytes.subarray(0, finish(writer))
}

/** Fills `packet` from `bytes`. False if they are no client's packet, or hold an input outside its range. */
export function readClientPacket(packet: ClientPacket, bytes: Uint8Array, start = 0, end = bytes.length): boolean {
  if (readBits(restartReader(reader, bytes, start, end), KIND_BITS) !== KIND.clientPacket) return false
  packet.number = readOptionalSerial(reader)
  packet.acks.newest = readBits(reader, 16)
  packet.acks.mask = readFlag(reader) ? readBits(reader, 16) | (readBits(reader, 16) << 16) : -1
  packet.holdMs = readBits(reader, HOLD_BITS) / HOLD_STEPS_PER_MS
  packet.echo = readFlag(reader) ? readEcho(reader, 0) : undefined
  packet.verdictChunksReceived = readOptionalSerial(reader)
  packet.messageChunksReceived = readOptionalSerial(reader)
  packet.lastInputBits = readFlag(reader) ? 32 : 8
  packet.lastInput = readBits(reader, packet.lastInputBits)
  readInputs(reader, packet)
  readShots(reader, packet)
  packet.messages = readChunks(reader)
  return isSpent(reader)
}

function writeFlag(writer: BitWriter, flag: boolean): boolean {
  writeBits(writer, flag ? 1 : 0, 1)
  return flag
}

const readFlag = (reader: BitReader): boolean => readBits(reader, 1) === 1

function writeOptionalSerial(writer: BitWriter, serial: number | undefined): void {
  if (writeFlag(writer, serial !== undefined)) writeBits(writer, serial ?? 0, 16)
}

const readOptionalSerial = (reader: BitReader): number | undefined =>
  readFlag(reader) ? readBits(reader, 16) : undefined

function writeEcho(writer: BitWriter, echo: number, before: number): void {
  const code = zigzag(echo - before)
  if (!writeFlag(writer, code !== 0)) return
  writeCount(writer, code >>> ECHO_LOW_BITS)
  writeBits(writer, code, ECHO_LOW_BITS)
}

const readEcho = (reader: BitReader, before: number): number =>
  readFlag(reader)
    ? (before + unzigzag((readCount(reader) << ECHO_LOW_BITS) | readBits(reader, ECHO_LOW_BITS))) | 0
    : before

/** The mask that `acks` would give if its newest snapshot were `behind` earlier. The last bit is left out, to fit a count. */
const maskBehind = ({ mask }: Receipts, behind: number): number =>
  behind < RECEIPT_SPAN ? (mask >>> behind) & 0x7fffffff : 0

/** A frame's snapshots travel as what has arrived since it was drawn: so many newer ones, and these older ones. */
function writeFrame(writer: BitWriter, { echo, had }: WireFrame, echoBefore: number, acks: Receipts): void {
  const behind = Math.max(acks.newest - had.newest, 0)
  writeEcho(writer, echo, echoBefore)
  writeCount(writer, behind)
  writeCount(writer, maskBehind(acks, behind) & ~had.mask)
}

function readFrame(reader: BitReader, frame: WireFrame, echoBefore: number, acks: Receipts): void {
  frame.echo = readEcho(reader, echoBefore)
  const behind = readCount(reader, 0x3fffffff)
  frame.had.newest = acks.newest - behind
  frame.had.mask = maskBehind(acks, behind) & ~readCount(reader)
}

function writeInputs(writer: BitWriter, { layout, inputs, inputCount, echo = 0, acks }: ClientPacket): void {
  writeCount(writer, inputCount)
  for (let index = 0; index < inputCount; index++) {
    const { steps } = inputs[index]
    writeFrame(writer, inputs[index], index === 0 ? echo : inputs[index - 1].echo, acks)
    for (let field = 0; field < layout.length; field++) {
      if (index > 0) writeCount(writer, zigzag(steps[field] - inputs[index - 1].steps[field]))
      else writeBits(writer, steps[field] - layout[field].leastSteps, layout[field].bits)
    }
  }
}

function readInputs(reader: BitReader, packet: ClientPacket): void {
  const { layout, inputs, echo = 0, acks } = packet
  packet.inputCount = readCount(reader, MAX_INPUTS)
  for (let index = 0; index < packet.inputCount && !reader.failed; index++) {
    const { steps } = inputs[index]
    readFrame(reader, inputs[index], index === 0 ? echo : inputs[index - 1].echo, acks)
    for (let field = 0; field < layout.length; field++) {
      const { leastSteps, mostSteps, bits } = layout[field]
      const value =
        index > 0 ? inputs[index - 1].steps[field] + unzigzag(readCount(reader)) : leastSteps + readBits(reader, bits)
      if (value < leastSteps || value > mostSteps) reader.failed = true
      else steps[field] = value
    }
  }
}

function writeShots(writer: BitWriter, { shots, shotCount, firstShot, echo = 0, acks }: ClientPacket): void {
  writeCount(writer, shotCount)
  if (shotCount > 0) writeBits(writer, firstShot, 16)
  for (const shot of shots.slice(0, shotCount)) {
    writeFrame(writer, shot, echo, acks)
    writeCount(writer, shot.inputsSince)
    const isFar = writeFlag(
      writer,
      shot.origin.some((value) => Math.abs(value) > FAR_ORIGIN),
    )
    for (const value of shot.origin) writeFloat(writer, value, isFar ? 64 : 32)
    for (const value of shot.direction) writeFloat(writer, value, 32)
  }
}

function readShots(reader: BitReader, packet: ClientPacket): void {
  packet.shotCount = readCount(reader, MAX_SHOTS)
  packet.firstShot = packet.shotCount > 0 ? readBits(reader, 16) : 0
  for (let index = 0; index < packet.shotCount && !reader.failed; index++) {
    const shot = packet.shots[index]
    readFrame(reader, shot, packet.echo ?? 0, packet.acks)
    shot.inputsSince = readCount(reader)
    const originBits = readFlag(reader) ? 64 : 32
    for (let axis = 0; axis < 3; axis++) shot.origin[axis] = readFloat(reader, originBits)
    for (let axis = 0; axis < 3; axis++) shot.direction[axis] = readFloat(reader, 32)
  }
}
