// Events as they travel. A reliable one is an item of the queue, and the others are a list before a snapshot's state.
import type { Protocol } from '../protocol.ts'
import { snapTime } from '../state/draw.ts'
import { createInputLayout, type InputLayout, isInRange } from '../state/input.ts'
import {
  type BitReader,
  type BitWriter,
  countBits,
  createReader,
  createWriter,
  finish,
  isSpent,
  readBits,
  readCount,
  readFlag,
  restart,
  writeBits,
  writeCount,
  writeFlag,
} from '../wire/bits.ts'
import type { EventDeclaration } from './declaration.ts'
import { launchEvents } from './launch.ts'

/** A declared event, laid out for the wire. */
export interface EventKind {
  readonly index: number
  readonly name: string
  readonly reliable: boolean
  readonly to: NonNullable<EventDeclaration['to']>
  /** The names of the entities that it carries. The first is the one that it happened to. */
  readonly entities: string[]
  readonly numbers: InputLayout
  /** The bits that those take, and the most bytes that one event can. */
  readonly numberBits: number
  readonly mostBytes: number
}

/** One holder of one of the server's entity ids. `life` is 0 under a game's own replicator. */
export interface EntityRef {
  readonly serverEid: number
  readonly life: number
}

/** One event for one client. */
export interface WireEvent {
  readonly kind: EventKind
  /** Its tick's time, rounded down to a whole millisecond. */
  readonly time: number
  readonly entities: (EntityRef | undefined)[]
  readonly steps: number[]
}

/** An event that is not reliable. It may arrive more than once, and its serial tells the copies from other events. */
export interface NumberedEvent extends WireEvent {
  /** Once it is read, it has only its low 16 bits. */
  readonly serial: number
}

/** Says of a reliable event whether it is part of a watch. */
export interface Replay {
  /** The id of that watch, or 0 for the live game. */
  readonly watch: number
  /** Whether this client has been sent it before. */
  readonly isRepeat: boolean
}

/** An event of the live game. */
export const LIVE: Replay = { watch: 0, isRepeat: false }

/** An event that is not reliable is dropped once the view is this far past it. */
export const LATE_MS = 250

/** The most bytes of an event's kind, serial and time, and of each of its entities. */
const MOST_BYTES = { header: 16, entity: 15 }
const SERIAL_BITS = 16
/** A reliable event carries so many low bits of its time, which reach back over four hours. */
const TIME_BITS = 24

const itemWriter = /* @__PURE__ */ createWriter(512)

/** Lays out a protocol's events, and after them the library's own. */
export const createEventKinds = (protocol: Protocol): EventKind[] =>
  [...Object.entries(protocol.events), ...launchEvents(protocol)].map(([name, declared], index) => {
    const { fields = {}, reliable = false, to = 'all' } = declared
    const entities = ['entity', ...Object.keys(fields).filter((field) => fields[field] === 'entity')]
    const numeric = Object.entries(fields).flatMap(([field, range]) => (range === 'entity' ? [] : [[field, range]]))
    const numbers = createInputLayout({ input: Object.fromEntries(numeric) })
    const numberBits = numbers.reduce((sum, { bits }) => sum + bits, 0)
    const mostBytes = MOST_BYTES.header + MOST_BYTES.entity * entities.length + Math.ceil(numberBits / 8)
    return { index, name, reliable, to, entities, numbers, numberBits, mostBytes }
  })

function writeFields(writer: BitWriter, { kind, entities, steps }: WireEvent): void {
  writeCount(writer, kind.index)
  for (const entity of entities) {
    writeCount(writer, entity ? entity.serverEid + 1 : 0)
    if (entity) writeCount(writer, entity.life)
  }
  for (let field = 0; field < steps.length; field++)
    writeBits(writer, steps[field] - kind.numbers[field].leastSteps, kind.numbers[field].bits)
}

/** What breaks the event's declaration fails the reader. */
function readFields(reader: BitReader, kinds: EventKind[], time: number): WireEvent {
  const kind = kinds[readCount(reader, kinds.length - 1)]
  const entities = kind.entities.map(() => {
    const code = readCount(reader)
    return code === 0 ? undefined : { serverEid: code - 1, life: readCount(reader) }
  })
  const steps = kind.numbers.map(({ leastSteps, bits }) => leastSteps + readBits(reader, bits))
  if (!isInRange(kind.numbers, steps)) reader.failed = true
  return { kind, time, entities, steps }
}

/** The bytes of a reliable event. */
export function writeReliableEvent(event: WireEvent, { watch, isRepeat }: Replay): Uint8Array {
  writeBits(restart(itemWriter), event.time, TIME_BITS)
  writeFields(itemWriter, event)
  writeCount(itemWriter, watch)
  if (watch > 0) writeFlag(itemWriter, isRepeat)
  return itemWriter.bytes.slice(0, finish(itemWriter))
}

/** The reliable event in these bytes, which happened no later than `newestTime`; or undefined if there is none. */
export function readReliableEvent(
  bytes: Uint8Array,
  kinds: EventKind[],
  newestTime: number,
): (WireEvent & Replay) | undefined {
  const reader = createReader(bytes)
  const newest = Math.floor(newestTime)
  const ageMs = (newest - readBits(reader, TIME_BITS)) & (2 ** TIME_BITS - 1)
  const event = readFields(reader, kinds, newest - ageMs)
  const watch = readCount(reader)
  const isRepeat = watch > 0 && readFlag(reader)
  return isSpent(reader) ? Object.assign(event, { watch, isRepeat }) : undefined
}

const ageOf = (event: WireEvent, snapshotTime: number): number => Math.floor(snapTime(snapshotTime)) - event.time

/** The most that `writeEvents` takes for one event. */
export function bytesOfEvent(event: WireEvent, snapshotTime: number): number {
  let bits =
    2 + SERIAL_BITS + countBits(ageOf(event, snapshotTime)) + countBits(event.kind.index) + event.kind.numberBits
  for (const entity of event.entities) bits += entity ? countBits(entity.serverEid + 1) + countBits(entity.life) : 1
  return (bits + 7) >> 3
}

/** Appends the list of a snapshot's events that are not reliable. It is shortest in the order of their serials. */
export function writeEvents(writer: BitWriter, events: readonly NumberedEvent[], snapshotTime: number): void {
  for (let index = 0; writeFlag(writer, index < events.length); index++) {
    const event = events[index]
    if (writeFlag(writer, index === 0 || event.serial !== events[index - 1].serial + 1))
      writeBits(writer, event.serial, SERIAL_BITS)
    writeCount(writer, ageOf(event, snapshotTime))
    writeFields(writer, event)
  }
}

/** Reads what `writeEvents` wrote. */
export function readEvents(reader: BitReader, kinds: EventKind[], snapshotTime: number): NumberedEvent[] {
  const events: NumberedEvent[] = []
  let serial = 0
  while (readFlag(reader) && !reader.failed) {
    serial = readFlag(reader) ? readBits(reader, SERIAL_BITS) : (serial + 1) & 0xffff
    events.push(Object.assign(readFields(reader, kinds, Math.floor(snapshotTime) - readCount(reader)), { serial }))
  }
  return events
}
