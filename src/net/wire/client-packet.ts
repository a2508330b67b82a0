import { createSection, type QueueSection, readSection, writeSection } from '../channel/queue.ts'
import type { InputLayout } from '../state/input.ts'
import {
  createReader,
  createWriter,
  finish,
  isSpent,
  readBits,
  readCount,
  readFlag,
  restart,
  restartReader,
  unzigzag,
  writeBits,
  writeCount,
  writeFlag,
  zigzag,
} from './bits.ts'
import { KIND, KIND_BITS } from './control.ts'
import { blankFrame, MOST_BEHIND, readSteps, type WireFrame, writeSteps } from './frame.ts'
import { RECEIPT_SPAN, type Receipts, readReceipts, writeReceipts } from './serial.ts'

/** An input as it travels, with the frame that was on screen when it was made. */
export interface WireInput extends WireFrame {
  steps: number[]
}

/** All that a client sends once it has joined. Once it is read, its counters have only their low bits. */
export interface ClientPacket {
  readonly layout: InputLayout
  /** Undefined on a reliable channel, where nothing is doubled or reordered. */
  number: number | undefined
  readonly acks: Receipts
  /** How long ago the newest snapshot arrived. */
  holdMs: number
  /** Whether the page is drawing. If not, `frame` says nothing. */
  isDrawing: boolean
  /** The echo: a frame that was on screen, and that is no later than the frame of any shot still to come. */
  frame: WireFrame
  /** The number of the newest input, and how many of its bits travel. */
  lastInput: number
  lastInputBits: 8 | 32
  /** The first `inputCount` are in use. They are consecutive, newest first. */
  readonly inputs: WireInput[]
  inputCount: number
  /** Shots and messages. */
  readonly queue: QueueSection
}

/** The most inputs in a packet. */
export const MAX_INPUTS = 32
/** The longest hold that can be told. Such an acknowledgement gives no round trip. */
export const MAX_HOLD_MS = 255

const HOLD_BITS = 8

// Holds the largest packet that the limits above allow; the caller trims one that is too long to send.
const writer = /* @__PURE__ */ createWriter(12_000)
const reader = /* @__PURE__ */ createReader(/* @__PURE__ */ new Uint8Array(0))

/** An empty packet. Each side keeps one and fills it again and again. */
export const createClientPacket = (layout: InputLayout): ClientPacket => ({
  layout,
  number: undefined,
  acks: { newest: 0, mask: -1 },
  holdMs: 0.5,
  isDrawing: false,
  frame: blankFrame(),
  lastInput: 0,
  lastInputBits: 8,
  inputs: Array.from({ length: MAX_INPUTS }, () => Object.assign(blankFrame(), { steps: layout.map(() => 0) })),
  inputCount: 0,
  queue: createSection(),
})

/** The packet's bytes, valid until the next call. */
export function writeClientPacket(packet: ClientPacket): Uint8Array {
  const { acks, frame } = packet
  writeBits(restart(writer), KIND.clientPacket, KIND_BITS)
  if (writeFlag(writer, packet.number !== undefined)) writeBits(writer, packet.number ?? 0, 16)
  writeReceipts(writer, acks)
  writeBits(writer, Math.round(Math.min(packet.holdMs, MAX_HOLD_MS)), HOLD_BITS)
  writeFlag(writer, packet.isDrawing)
  writeSnapshots(frame.had, acks)
  writeSteps(writer, frame.behind)
  writeFlag(writer, packet.lastInputBits === 32)
  writeBits(writer, packet.lastInput, packet.lastInputBits)
  writeInputs(packet)
  writeSection(writer, packet.queue)
  return writer.bytes.subarray(0, finish(writer))
}

/** Fills `packet` from `bytes`. False if they are no client's packet, or hold an input outside its range. */
export function readClientPacket(packet: ClientPacket, bytes: Uint8Array, start = 0, end = bytes.length): boolean {
  const { acks, frame } = packet
  if (readBits(restartReader(reader, bytes, start, end), KIND_BITS) !== KIND.clientPacket) return false
  packet.number = readFlag(reader) ? readBits(reader, 16) : undefined
  readReceipts(reader, acks)
  packet.holdMs = readBits(reader, HOLD_BITS)
  packet.isDrawing = readFlag(reader)
  readSnapshots(frame.had, acks)
  frame.behind = readSteps(reader)
  packet.lastInputBits = readFlag(reader) ? 32 : 8
  packet.lastInput = readBits(reader, packet.lastInputBits)
  readInputs(packet)
  readSection(reader, packet.queue)
  return isSpent(reader)
}

/** The mask that `acks` would give if its newest snapshot were `count` earlier. The last bit is left out, to fit a count. */
const maskBefore = ({ mask }: Receipts, count: number): number =>
  count < RECEIPT_SPAN ? (mask >>> count) & 0x7fffffff : 0

/** The snapshots of a frame travel as what has arrived since it was drawn: so many newer ones, and these older ones. */
function writeSnapshots(had: Receipts, acks: Receipts): void {
  const newer = Math.max(acks.newest - had.newest, 0)
  writeCount(writer, newer)
  writeCount(writer, maskBefore(acks, newer) & ~had.mask)
}

function readSnapshots(had: Receipts, acks: Receipts): void {
  const newer = readCount(reader, 0x3fffffff)
  had.newest = acks.newest - newer
  had.mask = maskBefore(acks, newer) & ~readCount(reader)
}

/** The first input has its fields in full. Each of the others, and each frame, is a difference from the one before. */
function writeInputs({ layout, inputs, inputCount, frame, acks }: ClientPacket): void {
  writeCount(writer, inputCount)
  let before = frame
  for (let index = 0; index < inputCount; index++) {
    const { steps, had, behind } = inputs[index]
    if (
      writeFlag(writer, behind !== before.behind || had.newest !== before.had.newest || had.mask !== before.had.mask)
    ) {
      writeSnapshots(had, acks)
      writeSteps(writer, zigzag(behind - before.behind))
    }
    for (let field = 0; field < layout.length; field++) {
      if (index > 0) writeCount(writer, zigzag(steps[field] - inputs[index - 1].steps[field]))
      else writeBits(writer, steps[field] - layout[field].leastSteps, layout[field].bits)
    }
    before = inputs[index]
  }
}

function readInputs(packet: ClientPacket): void {
  const { layout, inputs, acks } = packet
  packet.inputCount = readCount(reader, MAX_INPUTS)
  let before = packet.frame
  for (let index = 0; index < packet.inputCount && !reader.failed; index++) {
    const input = inputs[index]
    input.had.newest = before.had.newest
    input.had.mask = before.had.mask
    input.behind = before.behind
    if (readFlag(reader)) {
      readSnapshots(input.had, acks)
      input.behind += unzigzag(readSteps(reader))
      if (input.behind < 0 || input.behind > MOST_BEHIND) reader.failed = true
    }
    for (let field = 0; field < layout.length; field++) {
      const { leastSteps, mostSteps, bits } = layout[field]
      const value =
        index > 0 ? inputs[index - 1].steps[field] + unzigzag(readCount(reader)) : leastSteps + readBits(reader, bits)
      if (value < leastSteps || value > mostSteps) reader.failed = true
      else input.steps[field] = value
    }
    before = input
  }
}
