// Shows what happened at the tick that the view has reached: the game's events, and projectiles that leave a muzzle.
import { LEAVE_MUZZLE, TAKE_OVER } from '../events/launch.ts'
import type { ReportFault } from '../faults.ts'
import { snapTime } from '../state/draw.ts'
import { type Delivery, type DrawnEntities, deliverEvents, type EventReceiver } from './event-receiver.ts'
import { drawnEntity, isComing, type Mirror } from './mirror.ts'
import type { ClientSettings } from './options.ts'
import type { Launch, NetClient, Verdict } from './types.ts'

/** A part of the library that follows a client from outside it, so that a page which does not use it does not load it. */
export interface ClientListener {
  /** Called in each `update` that drew, before the game's callbacks. */
  onDraw(): void
  /** May add to the verdict before the game is told. */
  onVerdict(verdict: Verdict): void
  onLaunch(launch: Launch): void
  /** Called by `close`, which empties the world of what the library put there. */
  onClose(): void
}

/** A projectile that is drawn between its muzzle and its true place. */
interface Leaving {
  readonly eid: number
  readonly serverEid: number | undefined
  /** From its true place to the muzzle, when it was first drawn. */
  readonly offset: number[]
  readonly startTime: number
  readonly aheadMs: number
  /** Its true place in this frame. */
  place: number[]
}

/** One client's effects. */
export interface Effects {
  readonly mirror: Mirror
  readonly settings: ClientSettings
  readonly receiver: EventReceiver
  readonly report: ReportFault
  readonly listeners: ClientListener[]
  leaving: Leaving[]
}

/** Each client's effects, for its listeners. */
export const effectsOf = /* @__PURE__ */ new WeakMap<NetClient, Effects>()

/** Effects with nothing to show. */
export const createEffects = (
  mirror: Mirror,
  settings: ClientSettings,
  receiver: EventReceiver,
  report: ReportFault,
): Effects => ({
  mirror,
  settings,
  receiver,
  report,
  listeners: [],
  leaving: [],
})

/** Puts the projectiles back in their true places. Call it before a draw, which leaves alone whatever has stopped. */
export function undoEffects(effects: Effects): void {
  const { byEid, timelines } = effects.mirror
  if (effects.leaving.length === 0) return
  effects.leaving = effects.leaving.filter(({ eid, serverEid }) => byEid.get(eid)?.serverEid === serverEid)
  for (const { eid, place } of effects.leaving)
    for (const [axis, column] of timelines.layout.position?.columns.entries() ?? []) column[eid] = place[axis]
}

/** Call it after a draw of `time`, while the entities that went in that draw are still in the world. */
export function showEffects(effects: Effects, time: number): void {
  const { mirror, settings, listeners } = effects
  const drawn: DrawnEntities = {
    eidOf: ({ serverEid, life }) => (settings.replica ? serverEid : drawnEntity(mirror, serverEid, life)),
    isComing: ({ serverEid, life }) => isComing(mirror, serverEid, life, snapTime(time)),
  }
  effects.leaving = effects.leaving.filter((projectile) => drawLeaving(effects, projectile, time))
  for (const listener of listeners) listener.onDraw()
  deliverEvents(effects.receiver, snapTime(time), drawn, (name, event) => {
    if (name === LEAVE_MUZZLE) leaveMuzzle(effects, event, time)
    else if (name !== TAKE_OVER) settings.onEvent[name]?.(event)
    else {
      const launch = { entity: event.entity, shot: Number(event.shot), pellet: Number(event.pellet) }
      for (const listener of listeners) listener.onLaunch(launch)
      settings.onLaunch?.(launch)
    }
  })
}

function leaveMuzzle(effects: Effects, { entity, x, y, z, aheadMs = 0 }: Delivery, time: number): void {
  const { byEid, entered, timelines } = effects.mirror
  const timeline = entity === undefined ? undefined : byEid.get(entity)
  // One that was in flight in an earlier frame must not jump back.
  if (entity === undefined || !timeline || !entered.has(entity)) return
  if (effects.leaving.some(({ eid }) => eid === entity)) return
  const offset =
    timelines.layout.position?.columns.map(
      (column, field) => Number([x, y, z][timelines.layout.axes[field]]) - column[entity],
    ) ?? []
  const projectile = { eid: entity, serverEid: timeline.serverEid, offset, startTime: time, aheadMs, place: [] }
  if (drawLeaving(effects, projectile, time)) effects.leaving.push(projectile)
}

/** Draws a projectile at about twice its speed until it has caught up. Returns whether it has yet to. */
function drawLeaving({ mirror }: Effects, projectile: Leaving, time: number): boolean {
  const { eid, offset, startTime, aheadMs } = projectile
  const share = 1 - (time - startTime) / aheadMs
  const columns = mirror.timelines.layout.position?.columns
  if (!columns || !(share > 0)) return false
  projectile.place = columns.map((column) => column[eid])
  for (const [axis, column] of columns.entries()) column[eid] += share * offset[axis]
  return true
}
