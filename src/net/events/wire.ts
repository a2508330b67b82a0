// Events as they travel: a list of bits before a snapshot's state. With neither, a snapshot has no bytes at all.
import type { Protocol } from '../protocol.ts'
import { createInputLayout, type InputLayout, isInRange } from '../state/input.ts'
import {
  type BitReader,
  type BitWriter,
  readBits,
  readCount,
  unzigzag,
  writeBits,
  writeCount,
  zigzag,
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
  /** What one usually takes, and the most that one can. */
  readonly usualBytes: number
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
  /** Counts the reliable events, or the others. Once read, it has only its low 16 bits. */
  readonly serial: number
  /** Its tick's time, rounded down to a whole millisecond. */
  readonly time: number
  readonly entities: (EntityRef | undefined)[]
  readonly steps: number[]
}

/** An event that is not reliable is dropped once the view is this far past it. */
export const LATE_MS = 250

/** The bytes of an event's kind, serial and time, and of each entity: as a rule, and at the most. */
const USUAL_BYTES = { header: 3, entity: 2 }
const MOST_BYTES = { header: 16, entity: 15 }

/** Lays out a protocol's events, and after them the library's own. */
export const createEventKinds = (protocol: Protocol): EventKind[] =>
  [...Object.entries(protocol.events), ...launchEvents(protocol)].map(([name, declared], index) => {
    const { fields = {}, reliable = false, to = 'all' } = declared
    const entities = ['entity', ...Object.keys(fields).filter((field) => fields[field] === 'entity')]
    const numeric = Object.entries(fields).flatMap(([field, range]) => (range === 'entity' ? [] : [[field, range]]))
    const numbers = createInputLayout({ input: Object.fromEntries(numeric) })
    const bytesBy = ({ header, entity }: typeof USUAL_BYTES): number =>
      header + entity * entities.length + Math.ceil(numbers.reduce((sum, { bits }) => sum + bits, 0) / 8)
    const [usualBytes, mostBytes] = [bytesBy(USUAL_BYTES), bytesBy(MOST_BYTES)]
    return { index, name, reliable, to, entities, numbers, usualBytes, mostBytes }
  })

/** Appends an event after `before`, as a difference from it where it can. The first differs from the snapshot's `time`. */
export function writeEvent(writer: BitWriter, event: WireEvent, before: WireEvent | undefined, time: number): void {
  const { kind, serial, entities, steps } = event
  writeBits(writer, 1, 1)
  writeCount(writer, kind.index)
  if (before?.kind.reliable === kind.reliable) writeCount(writer, zigzag(serial - before.serial - 1))
  else writeBits(writer, serial, 16)
  writeCount(writer, zigzag(event.time - (before?.time ?? Math.floor(time))))
  for (const entity of entities) {
    writeCount(writer, entity ? entity.serverEid + 1 : 0)
    if (entity) writeCount(writer, entity.life)
  }
  for (let field = 0; field < steps.length; field++)
    writeBits(writer, steps[field] - kind.numbers[field].leastSteps, kind.numbers[field].bits)
}

/** Ends a list of events. */
export const writeEnd = (writer: BitWriter): void => writeBits(writer, 0, 1)

/** Reads a snapshot's events. What breaks a declaration, or lies after the snapshot, fails the reader. */
export function readEvents(reader: BitReader, kinds: EventKind[], snapshotTime: number): WireEvent[] {
  const events: WireEvent[] = []
  while (reader.bytes.length > 0 && !reader.failed && readBits(reader, 1) === 1) {
    const before = events.at(-1)
    const kind = kinds[readCount(reader, kinds.length - 1)]
    const isNext = before?.kind.reliable === kind.reliable
    const serial = (isNext ? before.serial + 1 + unzigzag(readCount(reader)) : readBits(reader, 16)) & 0xffff
    const time = (before?.time ?? Math.floor(snapshotTime)) + unzigzag(readCount(reader))
    const entities = kind.entities.map(() => {
      const code = readCount(reader)
      return code === 0 ? undefined : { serverEid: code - 1, life: readCount(reader) }
    })
    const steps = kind.numbers.map(({ leastSteps, bits }) => leastSteps + readBits(reader, bits))
    if (time > snapshotTime || !isInRange(kind.numbers, steps)) reader.failed = true
    events.push({ kind, serial, time, entities, steps })
  }
  return events
}
