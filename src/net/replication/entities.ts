// Which entities are replicated, and whose they are. A net id is the small number by which the server and its clients
// know an entity id. Each entity id keeps its net id for good.
import { addComponent, observe, onAdd, onRemove, removeComponent, type World } from 'bitecs'
import * as v from 'valibot'
import { check, fields, flag, rewindError, whole } from '../../check.ts'
import { growColumns, resized } from '../../columns.ts'
import { checkEntity } from '../../plugin.ts'
import type { Connection } from '../server/types.ts'
import { ACCESS_OF, type Layout } from '../state/layout.ts'
import { MAX_ENTITIES } from '../wire/record.ts'
import { setBit } from './bitset.ts'

/** Every entity id that was ever replicated. The game may change this at any time; a capture then takes it in. */
export interface Entities {
  readonly world: World
  /** The component that each replicated entity is given, so that its removal is seen. */
  readonly tag: object
  readonly netIdByEid: Map<number, number>
  /** The arrays are replaced as they grow, which a call from one of the game's callbacks can bring about. */
  readonly table: {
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
  /** The net ids whose entities were removed since the last capture. */
  removed: Int32Array
  netIdCount: number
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
    const netId = entities.netIdByEid.get(eid)
    if (netId !== undefined) entities.table.isStale[netId] = 1
  }
  const onRemoved = (eid: number): void => {
    const netId = liveNetIdOf(entities, eid)
    if (netId < 0) return
    entities.beforeRemoval?.(eid)
    entities.table.life[netId] *= -1
    entities.table.isStale[netId] = 1
    setBit(entities.removed, netId, true)
    entities.count--
    entities.carriers.delete(eid)
    for (const [rider, carrier] of entities.carriers) if (carrier === eid) attach(entities, rider, null)
  }
  const hooks = components.flatMap((component) => [onAdd(component), onRemove(component)])
  const entities: Entities = {
    world,
    tag,
    netIdByEid: new Map(),
    table: {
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
    netIdCount: 0,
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

/** The net id of an entity that is replicated now, or −1. */
export function liveNetIdOf({ netIdByEid, table }: Entities, eid: number | undefined): number {
  const netId = eid === undefined ? undefined : netIdByEid.get(eid)
  return netId !== undefined && table.life[netId] > 0 ? netId : -1
}

const optionsSchema = fields({
  /** Who is sent its fields that are `to: 'owner'`, besides the connection that is bound to it. At first, nobody. */
  owner: v.nullish(
    v.custom<Connection>(
      (value) => typeof Object(value).bind === 'function' && Object(value).id > 0,
      'a connection, or null',
    ),
  ),
  /** A whole number. Fields that are `to: 'team'` go to the connections whose entities have the same. At first, none. */
  team: v.nullish(whole(0, 2 ** 31 - 1)),
  /** Whether `interest` sends it at any distance, as it does an entity with no position. At first, false. */
  everywhere: v.optional(flag),
})

/** Whose a replicated entity is. What is left out stays as it was. */
export interface ReplicateOptions extends v.InferInput<typeof optionsSchema> {}

/** Starts to replicate an entity from the next record on, or changes the options that are given. */
export function replicate(entities: Entities, eid: number, options?: ReplicateOptions): void {
  checkEntity(entities.world, 'replicate', eid)
  const { owner, team, everywhere } =
    options === undefined ? {} : check('the options of replicate', optionsSchema, options)
  const known = liveNetIdOf(entities, eid)
  const netId = known >= 0 ? known : beginLife(entities, eid)
  const { table } = entities
  const ownerId = owner === undefined ? table.owner[netId] : (owner?.id ?? 0)
  const teamId = team === undefined ? table.team[netId] : (team ?? NO_TEAM)
  if (known >= 0 && (ownerId !== table.owner[netId] || teamId !== table.team[netId])) entities.handovers++
  table.owner[netId] = ownerId
  table.team[netId] = teamId
  if (everywhere !== undefined) {
    table.isEverywhere[netId] = Number(everywhere)
    table.isStale[netId] = 1
  }
  if (known < 0) addComponent(entities.world, eid, entities.tag)
}

function beginLife(entities: Entities, eid: number): number {
  if (entities.count === MAX_ENTITIES)
    throw rewindError(
      `${MAX_ENTITIES} entities are replicated already, which is the limit. Split the world into rooms.`,
    )
  const { table, netIdByEid } = entities
  const netId = netIdByEid.get(eid) ?? entities.netIdCount++
  if (netId === table.eid.length) {
    growColumns(table, 2 * netId)
    entities.removed = resized(entities.removed, (2 * netId) / 32)
  }
  netIdByEid.set(eid, netId)
  table.eid[netId] = eid
  table.life[netId] = (-table.life[netId] % MAX_LIFE) + 1
  table.birth[netId] = ++entities.births
  table.isStale[netId] = 1
  table.isCut[netId] = table.isEverywhere[netId] = table.isLaunched[netId] = table.owner[netId] = 0
  table.team[netId] = NO_TEAM
  entities.count++
  return netId
}

/** Stops replicating an entity. */
export function unreplicate(entities: Entities, eid: number): void {
  if (liveNetIdOf(entities, eid) >= 0) removeComponent(entities.world, eid, entities.tag)
}

/** Has one replicated entity ride on another from the next record on, or on none. */
export function attach(entities: Entities, eid: number, carrier: number | null): void {
  const { carriers } = entities
  for (const each of carrier === null ? [eid] : [eid, carrier])
    if (liveNetIdOf(entities, each) < 0)
      throw rewindError(
        `attach got ${each}, which is not a replicated entity. Replicate the rider and its carrier first. To detach, give null as the carrier.`,
      )
  if ((carriers.get(eid) ?? null) === carrier) return
  for (let under = carrier ?? undefined; under !== undefined; under = carriers.get(under))
    if (under === eid) throw rewindError(`attach would have entity ${eid} ride on itself. Detach its rider first.`)
  if (carrier === null) carriers.delete(eid)
  else carriers.set(eid, carrier)
  entities.table.isStale[liveNetIdOf(entities, eid)] = 1
}

/** What decides a connection's access to an entity: its id, the net id of its own entity or −1, and its team. */
export interface Rights {
  id: number
  netId: number
  team: number
}

/** The rights of nobody, for `readRights` to fill in. */
export const createRights = (): Rights => ({ id: 0, netId: -1, team: NO_TEAM })

/** Writes a connection's present rights. */
export function readRights(out: Rights, entities: Entities, { id, entity }: Connection): Rights {
  out.id = id
  out.netId = liveNetIdOf(entities, entity)
  out.team = out.netId < 0 ? NO_TEAM : entities.table.team[out.netId]
  return out
}

/** How much a connection may know of the entity with a net id: one of `ACCESS_OF`. */
export function accessTo({ table }: Entities, rights: Rights, netId: number): number {
  if (netId === rights.netId || table.owner[netId] === rights.id) return ACCESS_OF.owner
  return rights.team !== NO_TEAM && table.team[netId] === rights.team ? ACCESS_OF.team : ACCESS_OF.all
}
