// Hands the game the verdicts and messages that have arrived.
import { type Item, takeItem } from '../channel/lane.ts'
import { ITEM, LANE } from '../channel/queue.ts'
import type { Drops } from '../wire/drops.ts'
import { readMessage, SERVER_MESSAGE } from '../wire/message.ts'
import { readVerdict, type WireHit, type WireVerdict } from '../wire/verdict.ts'
import { readWatchedShot, type WireWatchedShot } from '../wire/watched-shot.ts'
import { readWeaponsUpdate } from '../wire/weapons.ts'
import type { Effects } from './effects.ts'
import type { ClientSession } from './session.ts'
import type { Verdict } from './types.ts'
import { addWatchedShot } from './watching.ts'

/** Runs `onVerdict` and then `onMessage` for all that waits, until one of them closes the client and `isLeaving` says so. */
export function deliver(session: ClientSession, effects: Effects, drops: Drops, isLeaving: () => boolean): void {
  const { queue, verdicts } = session
  const { settings, listeners } = effects
  const [verdictLane, messageLane] = [queue.receiving[LANE.verdicts], queue.receiving[LANE.messages]]
  for (let item = takeItem(verdictLane); item && !isLeaving(); item = takeItem(verdictLane)) {
    if (item.kind !== ITEM.verdict) {
      readUpdate(session, effects, drops, item)
      continue
    }
    const told = readVerdict(verdicts, item.bytes)
    if (!told) {
      drops.message++
      continue
    }
    const verdict = verdictOf(effects, told)
    for (const listener of listeners) listener.onVerdict?.(verdict)
    settings.onVerdict?.(verdict)
  }
  for (let item = takeItem(messageLane); item && !isLeaving(); item = takeItem(messageLane)) {
    const message = readMessage(item.bytes, SERVER_MESSAGE)
    if (message === undefined) drops.message++
    else settings.onMessage?.(message)
  }
  for (const listener of listeners) listener.onDelivered?.()
}

/** Reads the items that the game is not handed, up to the first verdict. So they do not pile up in a hidden tab either. */
export function takeWatched(session: ClientSession, effects: Effects, drops: Drops): void {
  const lane = session.queue.receiving[LANE.verdicts]
  while (lane.items.length > 0 && lane.items[0].kind !== ITEM.verdict)
    readUpdate(session, effects, drops, takeItem(lane) as Item)
}

/** Reads a change of weapons, or a watched player's shot. */
function readUpdate(session: ClientSession, effects: Effects, drops: Drops, { kind, bytes }: Item): void {
  const { weapons, watching, receiver } = effects
  if (kind === ITEM.weapons) {
    const state = readWeaponsUpdate(bytes, weapons.state)
    if (state) weapons.state = state
    else drops.message++
    return
  }
  const shot = readWatchedShot(session.verdicts, bytes, session.serverTime)
  if (!shot) drops.message++
  else if (watching && shot.watch === receiver.watch) addWatchedShot(watching, shot)
}

/** Hands the game the watched player's shots that this frame shows. */
export function showWatchedShots(effects: Effects, shots: WireWatchedShot[]): void {
  for (const shot of shots) {
    const { weapon, origin, directions, hits } = shot
    for (const listener of effects.listeners) listener.onWatchedShot?.(shot)
    effects.settings.onWatchedShot?.({ weapon, origin, directions, hits: hitsOf(effects, hits) })
  }
}

function verdictOf(effects: Effects, { shot, reason, hits }: WireVerdict): Verdict {
  if (reason !== undefined) return { shot, status: 'rejected', hits: [], reason: reason as Verdict['reason'] }
  return { shot, status: hits.length > 0 ? 'hit' : 'miss', hits: hitsOf(effects, hits) }
}

const hitsOf = ({ settings, mirror }: Effects, hits: WireHit[]): Verdict['hits'] =>
  hits.map(({ serverEid, life, zone, damage, bone, point }) => {
    const timeline = mirror.timelines.byServerEid.get(serverEid)
    const entity = settings.replica ? serverEid : timeline?.life === life ? timeline.eid : undefined
    return { entity, zone, damage, bone, point }
  })
