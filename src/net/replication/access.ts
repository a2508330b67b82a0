// Each level of access to an entity has versions of its own, so that not even the time of a private change reaches a
// client that may not know of it.
import { ACCESS, ACCESS_OF, CARRIER, CUT_AT, type Layout, LIFE, MEMBERS, WOKE_AT } from '../state/layout.ts'
import { packTime } from '../wire/serial.ts'
import { hasBit } from './bitset.ts'
import type { Capture } from './capture.ts'
import { ABSENT, BEGAN_AT, beginVersion, endVersion, PREVIOUS, VALUES } from './versions.ts'

/** The levels of access. */
export const LEVELS = 3
/** In `changes`, marks a change that is not to a field, such as a spawn, a teleport or a new component. */
export const EVERY_LEVEL = (1 << LEVELS) - 1

/** A stillness this long, in packed time, is a rest, and not a tick on which no input arrived. */
const REST = /* @__PURE__ */ packTime(100)

/** Ends all of a net id's versions, so that its next ones have none before them. */
export function endVersions(capture: Capture, netId: number): void {
  for (let access = 0; access < LEVELS; access++) endVersionFor(capture, netId, access)
}

function endVersionFor({ versions, current }: Capture, netId: number, access: number): void {
  endVersion(versions, current[netId * LEVELS + access])
  current[netId * LEVELS + access] = ABSENT
}

/** Gives a net id a new version for each level of access that can see its changes. `capture.time` is the last frame's. */
export function addVersions(capture: Capture, netId: number, time: number): void {
  const { layout, versions, current, steps } = capture
  const { length } = layout.absent
  const changes = capture.changes[netId]
  const hasPrivate = hasBit(capture.sets.withPrivate, netId)
  const lastFrameAt = packTime(capture.time)
  capture.changes[netId] = 0
  for (const access of layout.accesses) {
    if (access > ACCESS_OF.all && !hasPrivate) {
      endVersionFor(capture, netId, access)
      continue
    }
    const visibleChanges = changes & ((2 << access) - 1)
    if (visibleChanges === 0 || (changes === EVERY_LEVEL && isUnchanged(capture, netId, access))) continue
    const last = current[netId * LEVELS + access]
    const version = beginVersion(versions, last, packTime(time))
    const { rows } = versions
    current[netId * LEVELS + access] = version
    for (let index = 0; index < length; index++) rows[version + VALUES + index] = steps[netId * length + index]
    const hasRested = last !== ABSENT && (lastFrameAt - rows[last + BEGAN_AT]) >>> 0 >= REST
    rows[version + VALUES + WOKE_AT] = hasRested ? lastFrameAt : rows[last + VALUES + WOKE_AT]
    // While `interest` left it unread it may have moved, so its last version says nothing of a moment ago.
    if (!hasBit(capture.sets.capturedBefore, netId)) rows[version + PREVIOUS] = ABSENT
    if (hasPrivate) hidePrivate(layout, rows, version + VALUES, access)
  }
}

function hidePrivate({ groups, knownMembers }: Layout, values: Int32Array, at: number, access: number): void {
  values[at + ACCESS] = access
  values[at + MEMBERS] &= knownMembers[access]
  for (const group of groups)
    if (group.access > access)
      for (let field = 0; field < group.columns.length; field++) values[at + group.start + field] = 0
}

/** Whether a level of access has seen nothing change, as when a private component came or went. */
function isUnchanged({ layout, versions: { rows }, current, steps }: Capture, netId: number, access: number): boolean {
  const at = current[netId * LEVELS + access] + VALUES
  const row = netId * layout.absent.length
  if (rows[at + LIFE] !== steps[row + LIFE] || rows[at + CUT_AT] !== steps[row + CUT_AT]) return false
  if (rows[at + CARRIER] !== steps[row + CARRIER]) return false
  if (rows[at + MEMBERS] !== (steps[row + MEMBERS] & layout.knownMembers[access])) return false
  for (const { start, columns, access: needed } of layout.groups)
    for (let index = start; index < start + columns.length && needed <= access; index++)
      if (rows[at + index] !== steps[row + index]) return false
  return true
}
