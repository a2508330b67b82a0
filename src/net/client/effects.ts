// After each draw, tells the game and the library's own listeners what has happened up to the moment on screen.
import type { Vec3 } from '../../geometry/vector.ts'
import type { Item } from '../channel/lane.ts'
import { IMPACT, LEAVE_MUZZLE, TAKE_OVER } from '../events/launch.ts'
import type { ReportFault } from '../faults.ts'
import { snapTime } from '../state/draw.ts'
import type { WireWatchedShot } from '../wire/watched-shot.ts'
import type { WeaponsState } from '../wire/weapons.ts'
import { type Appearances, createAppearances } from './appearances.ts'
import type { Displaced } from './displaced.ts'
import { type Delivery, type DrawnEntities, deliverEvents, type EventReceiver } from './event-receiver.ts'
import { drawnEntity, isComing, type Mirror } from './mirror.ts'
import type { ClientSettings } from './options.ts'
import { drawLeaving, type Leaving, leaveMuzzle } from './projectiles.ts'
import type { Launch, NetClient, Verdict } from './types.ts'
import type { Watching } from './watching.ts'

/** A part of the library that follows a client from outside it, so that a page which does not use it does not load it. */
export interface ClientListener {
  /** Called in each `update` that drew, before the game's callbacks. */
  onDraw?(): void
  /** Called as each `update` ends, once all that has arrived has been read. */
  onDelivered?(): void
  /** May add to the verdict before the game is told. */
  onVerdict?(verdict: Verdict): void
  onLaunch?(launch: Launch): void
  /** Whether the player has already been shown this projectile of theirs exploding at about this point. */
  wasPredicted?(launch: Launch, point: Vec3): boolean
  onWatchedShot?(shot: WireWatchedShot): void
  /** Called by `close` and at a cut, which empty the world of what the library put there. */
  onEmpty?(): void
}

/** One client's effects. */
export interface Effects {
  readonly mirror: Mirror
  readonly settings: ClientSettings
  readonly receiver: EventReceiver
  readonly report: ReportFault
  readonly listeners: ClientListener[]
  readonly appearances: Appearances
  readonly displaced: Displaced
  leaving: Leaving[]
  /** The watch that the newest snapshot belongs to, and whether the world still holds the picture from before a cut. */
  watching: Watching | undefined
  isCutDue: boolean
  readonly weapons: WeaponsLink
}

/** What ties a client's arsenal to a server with `syncWeapons`. */
interface WeaponsLink {
  /** Whether the server has that option. */
  isSynced(): boolean
  send(item: Item): void
  /** The server's newest word. */
  state?: WeaponsState
  /** How many commands it was sent, and the key of the last weapon that was named to it. */
  commands: number
  key?: number
}

/** Each client's effects, for its listeners. */
export const effectsOf = /* @__PURE__ */ new WeakMap<NetClient, Effects>()

/** Effects with nothing to show. */
export const createEffects = (
  mirror: Mirror,
  settings: ClientSettings,
  receiver: EventReceiver,
  report: ReportFault,
  weapons: WeaponsLink,
): Effects => ({
  mirror,
  settings,
  receiver,
  report,
  listeners: [],
  appearances: createAppearances(mirror.world, settings),
  displaced: { mirror, places: new Map() },
  leaving: [],
  watching: undefined,
  isCutDue: false,
  weapons,
})

/** Call it after a draw of `time`, while the entities that went in that draw are still in the world. */
export function showEffects(effects: Effects, time: number): void {
  const { mirror, listeners } = effects
  if (effects.leaving.length > 0) drawProjectiles(effects, time)
  for (const eid of mirror.entered) effects.appearances.announce(eid)
  for (const listener of listeners) listener.onDraw?.()
  if (effects.receiver.reliable.length + effects.receiver.others.length > 0) showEvents(effects, time)
}

function drawProjectiles(effects: Effects, time: number): void {
  effects.leaving = effects.leaving.filter((projectile) => drawLeaving(effects.displaced, projectile, time))
}

function showEvents(effects: Effects, time: number): void {
  const { mirror, settings } = effects
  const drawn: DrawnEntities = {
    eidOf: ({ serverEid, life }) => (settings.replica ? serverEid : drawnEntity(mirror, serverEid, life)),
    isComing: ({ serverEid, life }) => isComing(mirror, serverEid, life, snapTime(time)),
  }
  deliverEvents(effects.receiver, snapTime(time), drawn, (name, event) => handleEvent(effects, name, event, time))
}

function handleEvent(effects: Effects, name: string, event: Delivery, time: number): void {
  const { settings, listeners, displaced, leaving } = effects
  if (name === LEAVE_MUZZLE) {
    const projectile = leaveMuzzle(displaced, event, time)
    if (!projectile || leaving.some(({ eid }) => eid === projectile.eid)) return
    if (drawLeaving(displaced, projectile, time)) leaving.push(projectile)
  } else if (name === TAKE_OVER) {
    const launch = launchOf(event)
    // A watched player's launches come as repeats, and the watcher's own may still arrive among them.
    const isOwn = !event.isRepeat
    if (isOwn === !effects.watching) for (const listener of listeners) listener.onLaunch?.(launch)
    if (isOwn) settings.onLaunch?.(launch)
  } else if (name === IMPACT) {
    const { entity, shooter, target, x = 0, y = 0, z = 0, isSpent } = event
    const point: Vec3 = [x, y, z]
    if (listeners.some((listener) => listener.wasPredicted?.(launchOf(event), point))) return
    settings.onImpact?.({ entity, shooter, target, point, isSpent: isSpent === 1, isPredicted: false })
  } else settings.onEvent[name]?.(event)
}

const launchOf = ({ entity, shot = 0, pellet = 0 }: Delivery): Launch => ({ entity, shot, pellet })
