// Which entities are replicated, and whose they are. Each entity id keeps one slot for good.
import { addComponent, observe, onAdd, onRemove, removeComponent, type World } from 'bitecs'
import * as v from 'valibot'
import { check, fields, flag, rewindError, whole } from '../../check.ts'
import { growColumns, resized } from '../../columns.ts'
import { checkEntity } from '../../plugin.ts'
import type { Connection, ReplicateOptions } from '../server/types.ts'
import { ACCESS_OF, type Layout } from '../state/layout.ts'
import { MAX_ENTITIES } from '../wire/record.ts'
import { setBit } from './bitset.ts'

/** Every entity id that was ever replicated. The game may change this at any time; a capture then takes it in. */
export interface Entities {
  readonly world: World
  /** The component that each replicated entity is given, so that its removal is seen. */
  readonly tag: object
  readonly slotByEid: Map<number, number>
  /** The arrays are replaced as they grow, which a call from one of the game's callbacks can bring about. */
  readonly slots: {
    eid: Int32Array
    /** Counts the holders of the id. Negated while it is not replicated. */
    life: Int32Array
    /** The count of `births` with its own. */
    birth: Float64Array
    /** 1 if its life, its components, its carrier or `isEverywhere` changed since the last capture. */
    isStale: Uint8Array
    /** 1 if its next record is a cut. */
    isCut: Uint8Array
    isEverywhere: Uint8Array
    /** 1 for a projectile. It is sent no back-fill, which could point at a hidden shooter. */
    isLaunched: Uint8Array
    team: Int32Array
    /** The id of the connection that owns it without being bound to it, or 0. */
    owner: Int32Array
  }
  /** The slots whose entities were removed since the last capture. */
  removed: Int32Array
  slotCount: number
  count: number
  /** How many entities have ever been replicated. */
  births: number
  /** How often a living entity's team or owner has changed. */
  handovers: number
  /** The entity that each rider rides on, by the rider's id. Both are replicated. */
  readonly carriers: Map<number, number>
  /** Hears that an entity is about to go, while it can still be asked who knows of it. */
  beforeRemoval?: (eid: number) => void
  readonly stopObserving: (() => void)[]
}

/** The team of an entity that has none. */
const NO_TEAM = -1
const FIRST_CAPACITY = 64
const MAX_LIFE = 2 ** 30

/** No entities, in a world whose removals are followed from now on. */
export function createEntities(world: World, { components }: Layout): Entities {
  const tag = {}
  const onMembership = (eid: number): void => {
    const slot = entities.slotByEid.get(eid)
    if (slot !== undefined) entities.slots.isStale[slot] = 1
  }
  const onRemoved = (eid: number): void => {
    const slot = liveSlotOf(entities, eid)
    if (slot < 0) return
    entities.beforeRemoval?.(eid)
    entities.slots.life[slot] *= -1
    entities.slots.isStale[slot] = 1
    setBit(entities.removed, slot, true)
    entities.count--
    entities.carriers.delete(eid)
    for (const [rider, carrier] of entities.carriers) if (carrier === eid) attach(entities, rider, null)
  }
  const hooks = components.flatMap((component) => [onAdd(component), onRemove(component)])
  const entities: Entities = {
    world,
    tag,
    slotByEid: new Map(),
    slots: {
      eid: new Int32Array(FIRST_CAPACITY),
      life: new Int32Array(FIRST_CAPACITY),
      birth: new Float64Array(FIRST_CAPACITY),
      isStale: new Uint8Array(FIRST_CAPACITY),
      isCut: new Uint8Array(FIRST_CAPACITY),
      isEverywhere: new Uint8Array(FIRST_CAPACITY),
      isLaunched: new Uint8Array(FIRST_CAPACITY),
      team: new Int32Array(FIRST_CAPACITY),
      owner: new Int32Array(FIRST_CAPACITY),
    },
    removed: new Int32Array(FIRST_CAPACITY / 32),
    slotCount: 0,
    count: 0,
    births: 0,
    handovers: 0,
    carriers: new Map(),
    stopObserving: [
      observe(world, onRemove(tag), onRemoved),
      ...hooks.map((hook) => observe(world, hook, onMembership)),
    ],
  }
  return entities
}

/** The slot of an entity that is replicated now, or −1. */
export function liveSlotOf({ slotByEid, slots }: Entities, eid: number | undefined): number {
  const slot = eid === undefined ? undefined : slotByEid.get(eid)
  return slot !== undefined && slots.life[slot] > 0 ? slot : -1
}

const optionsSchema = fields({
  owner: v.nullish(
    v.custom<Connection>(
      (value) => typeof Object(value).bind === 'function' && Object(value).id > 0,
      'a connection, or null',
    ),
  ),
  team: v.nullish(whole(0, 2 ** 31 - 1)),
  everywhere: v.optional(flag),
})

/** Starts to replicate an entity from the next record on, or changes the options that are given. */
export function replicate(entities: Entities, eid: number, options?: ReplicateOptions): void {
  checkEntity(entities.world, 'replicate', eid)
  const { owner, team, everywhere } =
    options === undefined ? {} : check('the options of replicate', optionsSchema, options)
  const known = liveSlotOf(entities, eid)
  const slot = known >= 0 ? known : beginLife(entities, eid)
  const { slots } = entities
  const ownerId = owner === undefined ? slots.owner[slot] : (owner?.id ?? 0)
  const teamId = team === undefined ? slots.team[slot] : (team ?? NO_TEAM)
  if (known >= 0 && (ownerId !== slots.owner[slot] || teamId !== slots.team[slot])) entities.handovers++
  slots.owner[slot] = ownerId
  slots.team[slot] = teamId
  if (everywhere !== undefined) {
    slots.isEverywhere[slot] = Number(everywhere)
    slots.isStale[slot] = 1
  }
  if (known < 0) addComponent(entities.world, eid, entities.tag)
}

function beginLife(entities: Entities, eid: number): number {
  if (entities.count === MAX_ENTITIES)
    throw rewindError(
      `${MAX_ENTITIES} entities are replicated already, which is the limit. Split the world into rooms.`,
    )
  const { slots, slotByEid } = entities
  const slot = slotByEid.get(eid) ?? entities.slotCount++
  if (slot === slots.eid.length) {
    growColumns(slots, 2 * slot)
    entities.removed = resized(entities.removed, (2 * slot) / 32)
  }
  slotByEid.set(eid, slot)
  slots.eid[slot] = eid
  slots.life[slot] = (-slots.life[slot] % MAX_LIFE) + 1
  slots.birth[slot] = ++entities.births
  slots.isStale[slot] = 1
  slots.isCut[slot] = slots.isEverywhere[slot] = slots.isLaunched[slot] = slots.owner[slot] = 0
  slots.team[slot] = NO_TEAM
  entities.count++
  return slot
}

/** Stops replicating an entity. */
export function unreplicate(entities: Entities, eid: number): void {
  if (liveSlotOf(entities, eid) >= 0) removeComponent(entities.world, eid, entities.tag)
}

/** Has one replicated entity ride on another from the next record on, or on none. */
export function attach(entities: Entities, eid: number, carrier: number | null): void {
  const { carriers } = entities
  for (const each of carrier === null ? [eid] : [eid, carrier])
    if (liveSlotOf(entities, each) < 0)
      throw rewindError(
        `attach got ${each}, which is not a replicated entity. Replicate it first, or give null to detach.`,
      )
  if ((carriers.get(eid) ?? null) === carrier) return
  for (let under = carrier ?? undefined; under !== undefined; under = carriers.get(under))
    if (under === eid) throw rewindError(`attach would have entity ${eid} ride on itself. Detach its rider first.`)
  if (carrier === null) carriers.delete(eid)
  else carriers.set(eid, carrier)
  entities.slots.isStale[liveSlotOf(entities, eid)] = 1
}

/** What decides a connection's access to an entity: its id, the slot of its own entity or −1, and its team. */
export interface Rights {
  id: number
  slot: number
  team: number
}

/** The rights of nobody, for `readRights` to fill in. */
export const createRights = (): Rights => ({ id: 0, slot: -1, team: NO_TEAM })

/** Writes a connection's present rights. */
export function readRights(out: Rights, entities: Entities, { id, entity }: Connection): Rights {
  out.id = id
  out.slot = liveSlotOf(entities, entity)
  out.team = out.slot < 0 ? NO_TEAM : entities.slots.team[out.slot]
  return out
}

/** How much a connection may know of the entity in a slot: one of `ACCESS_OF`. */
export function accessTo({ slots }: Entities, rights: Rights, slot: number): number {
  if (slot === rights.slot || slots.owner[slot] === rights.id) return ACCESS_OF.owner
  return rights.team !== NO_TEAM && slots.team[slot] === rights.team ? ACCESS_OF.team : ACCESS_OF.all
}
