// A namespace import still loads on bitecs 0.3, which lacks these names, so that its users get the error below.
import * as bitecs from 'bitecs'
import { createRewindCore, idOf, roomOf } from './api/create.ts'
import { disarm, dropBody, dropPing } from './api/entities.ts'
import type { RewindCore } from './api/types.ts'
import { rewindError } from './check.ts'
import type { RewindOptions } from './options.ts'

/** The lag compensation of one bitecs world. */
export interface Rewind<World extends bitecs.World = bitecs.World> extends RewindCore {
  readonly world: World
}

/**
 * Adds lag compensation to a bitecs world. Each tick `MovementCommit` notes the time and `SnapshotCommit` records the
 * bones under it. `RewindQuery` checks each queued shot and gathers what was near its rays at the moment that the
 * shooter saw, and `HitscanConfirm` tests the hitboxes as they stood then.
 */
export function createRewind<World extends bitecs.World>(world: World, options: RewindOptions): Rewind<World> {
  const entityIndex = entityIndexOf(world)
  const rewind = createRewindCore(options)
  const { BoneHistory, Hitbox, PingStat, Weapon } = rewind.components
  const { track, equip, reportRtt, reportEcho } = rewind
  const room = roomOf(rewind)

  function needEntity(call: string, eid: number): void {
    if (entityIndexOf(world) !== entityIndex) {
      throw rewindError(
        `${call} was called after resetWorld, which cut this room off from its world. Call createRewind again.`,
      )
    }
    checkEntity(world, call, idOf(eid))
  }

  // bitecs hands a removed id to the very next entity, so polling could not tell the two apart.
  bitecs.observe(world, bitecs.onRemove(BoneHistory), (eid) => dropBody(room, eid))
  bitecs.observe(world, bitecs.onRemove(Hitbox), (eid) => dropBody(room, eid))
  bitecs.observe(world, bitecs.onRemove(Weapon), (eid) => disarm(room, eid))
  bitecs.observe(world, bitecs.onRemove(PingStat), (eid) => dropPing(room, eid))

  const reporter =
    (report: RewindCore['reportRtt']): typeof report =>
    (eid, ms) => {
      // A packet may arrive after its player has gone.
      if (!bitecs.entityExists(world, idOf(eid))) return
      report(eid, ms)
      if (PingStat.samples[eid] === 1) bitecs.addComponent(world, eid, PingStat)
    }

  const bound: Pick<Rewind<World>, 'world' | 'track' | 'untrack' | 'equip' | 'reportRtt' | 'reportEcho'> = {
    world,
    track(eid, rig, trackOptions) {
      needEntity('track', eid)
      track(eid, rig, trackOptions)
      bitecs.addComponents(world, eid, BoneHistory, Hitbox)
    },
    untrack(eid) {
      if (bitecs.entityExists(world, idOf(eid)))
        bitecs.removeComponents(world, eid, BoneHistory, Hitbox, PingStat, Weapon)
    },
    equip(eid, weapon) {
      needEntity('equip', eid)
      equip(eid, weapon)
      bitecs.addComponent(world, eid, Weapon)
    },
    reportRtt: reporter(reportRtt),
    reportEcho: reporter(reportEcho),
  }
  return Object.assign(rewind, bound)
}

/** Throws unless `eid` is an entity whose removal bitecs will report. */
export function checkEntity(world: bitecs.World, call: string, eid: number): void {
  if (!(eid >= 0 && bitecs.entityExists(world, eid)))
    throw rewindError(`${call} got entity ${eid}, which is not in this world. Give it an id from addEntity.`)
  if (bitecs.hasComponent(world, eid, bitecs.Prefab))
    throw rewindError(`${call} got entity ${eid}, which is a prefab. Call it for each instance instead.`)
}

/** The world's table of entity ids, which `resetWorld` replaces. Throws if this is not a world that the plugin can serve. */
function entityIndexOf(world: bitecs.World): object {
  const context = (world as Partial<bitecs.InternalWorld> | undefined)?.[bitecs.$internal]
  if (!context) {
    throw rewindError(
      'createRewind needs a world from createWorld of bitecs 0.4. On bitecs 0.3, use createRewindCore from "bitecs-rewind/core".',
    )
  }
  if (context.entityIndex.versioning) {
    throw rewindError(
      'this world has versioned entity ids, which cannot index typed arrays. Create it without withVersioning: a recycled id inherits nothing here.',
    )
  }
  return context.entityIndex
}
