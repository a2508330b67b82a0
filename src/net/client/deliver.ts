// Hands the game the verdicts and messages that have arrived.
import { takeItem } from '../channel/lane.ts'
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
export function deliver(
  { queue, verdicts, serverTime }: ClientSession,
  effects: Effects,
  drops: Drops,
  isLeaving: () => boolean,
): void {
  const { settings, listeners, weapons } = effects
  const [verdictLane, messageLane] = [queue.receiving[LANE.verdicts], queue.receiving[LANE.messages]]
  for (let item = takeItem(verdictLane); item && !isLeaving(); item = takeItem(verdictLane)) {
    if (item.kind === ITEM.weapons) {
      const state = readWeaponsUpdate(item.bytes, weapons.state)
      if (state) weapons.state = state
      else drops.message++
      continue
    }
    if (item.kind === ITEM.watchedShot) {
      const shot = readWatchedShot(verdicts, item.bytes, serverTime)
      if (!shot) drops.message++
      else if (effects.watching && shot.watch === effects.receiver.watch) addWatchedShot(effects.watching, shot)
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
}

/** Hands the game the watched player's shots that this frame shows. */
export function showWatchedShots(effects: Effects, shots: WireWatchedShot[]): void {
  for (const { origin, directions, hits } of shots)
    effects.settings.onWatchedShot?.({ origin, directions, hits: hitsOf(effects, hits) })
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
