// A player's weapons on their client: when they may fire, and what each shot will hit.
import { vec3 } from 'gl-matrix'
import * as v from 'valibot'
import { extentOf } from '../api/entities.ts'
import { callback, check, fields, rewindError } from '../check.ts'
import type { Arsenal } from '../combat/arsenal.ts'
import { recordsOf } from '../combat/lives.ts'
import { patternOf, spreadFor } from '../combat/pattern.ts'
import { aimPellets } from '../combat/pellets.ts'
import { fireFromBody, type ReachOptions, reachEntries } from '../combat/reach.ts'
import { type Aim, createShot, type ShotResult } from '../combat/shot.ts'
import { judgeShot, openResult } from '../combat/verdict.ts'
import { checkWeapon, slopeOf, type WeaponOptions, type WeaponSpec } from '../combat/weapon.ts'
import type { Beam } from '../geometry/box.ts'
import { blankVec3, readDirection, readPoint, type Vec3 } from '../geometry/vector.ts'
import { effectsOf } from '../net/client/effects.ts'
import type { NetClient, Verdict } from '../net/client/types.ts'
import { guard } from '../net/faults.ts'
import { placeOf } from '../net/state/place.ts'
import type { WireWatchedShot } from '../net/wire/watched-shot.ts'
import { gatherCandidates } from '../query/broad.ts'
import { closeCast } from '../query/cast.ts'
import type { Occluder } from '../query/scene.ts'
import { type View, viewOf } from '../timing/view.ts'
import { addStandIn, listenerOf, type Projectile, type StandIns } from './projectiles.ts'
import { createSyncedArsenal } from './synced-arsenal.ts'
import { createTargetRoom, recordTargets, targetsSchema } from './targets.ts'

/** What the server should make of a shot, with the client's entity ids. A projectile weapon's has no hits or walls. */
export interface PredictedShot extends Pick<ShotResult, 'weapon' | 'origin' | 'directions' | 'hits' | 'walls'> {
  /** The number that its verdict will have. */
  shot: number
}

/** Fires a client's shots, and says at once what they hit. */
export interface Shooter {
  /** The weapons' rounds and timers, on the client's clock. Unless the server has `syncWeapons`, tell it when you select or reload. */
  readonly arsenal: Arsenal
  /**
   * Pulls the trigger at the frame on screen: on a click, or once in each frame while it is held. Returns the shots
   * that left, which is none if the weapon was not ready.
   */
  fire(aim: Aim): PredictedShot[]
  /** What the next shot would hit. Nothing is fired. */
  preview(aim: Aim): PredictedShot
}

const entries = {
  /** As given to `equip`. If the server has `syncWeapons`, it sends them, and only those with a `spreadOf` are needed. */
  weapons: v.optional(v.unknown() as v.GenericSchema<WeaponOptions | readonly WeaponOptions[]>),
  /** The entities that can be hit, by rig. */
  targets: targetsSchema,
  /** The game's fixed walls. Default: none. */
  occluder: v.optional(callback<Occluder>()),
  /**
   * Adds an entity that shows one of the player's projectiles at once. The shooter writes its position, and removes it
   * when the server's takes over, when it hits, or when the shot is refused.
   */
  spawnProjectile: v.optional(callback<(projectile: Projectile) => number>()),
}
// The types name each list of entries by itself, because the built types lose the tooltips of a spread.
const schema = fields({ ...entries, ...reachEntries })

/** The settings of `createShooter`. Give it what the server has. */
export interface ShooterOptions
  extends v.InferInput<v.ObjectSchema<typeof entries, undefined>>,
    Partial<ReachOptions> {}

/** Rounding moves the damage of a hit by less than this share. */
const DAMAGE_TOLERANCE = 0.01

/** Makes a client's shooter. It tests each shot with the server's own code, against the picture that the client drew. */
export function createShooter(client: NetClient, options: ShooterOptions): Shooter {
  const effects = effectsOf.get(client)
  if (!effects) throw rewindError('createShooter needs the object that createNetClient returned.')
  const reach: ReachOptions = check('the options of createShooter', schema, options)
  const { mirror, settings, displaced } = effects
  const { arsenal, nameWeapon, noteShot, follow } = createSyncedArsenal(client, effects, options.weapons)
  const drawn = createTargetRoom(mirror, options.targets, options.occluder)
  const { room } = drawn
  const standIns: StandIns = { client, effects, drawn, flying: new Map(), exploded: [] }
  /** The hits of each shot that awaits its verdict. An id may be reused by then, so each has the server's too. */
  const awaited = new Map<number, (Wound & { serverEid: number | undefined })[]>()
  const followServer = guard(effects.report, 'syncWeapons', follow)
  let lastShot = 0
  /** When the trigger was pulled at the frame on screen, and at the one before. */
  let pulledAt: number | undefined
  let heldSince: number | undefined

  /** Records the player's own body and those that may meet `beams`, and gives the view of that record. */
  function viewAlong(...beams: Beam[]): View {
    const own = client.entity ?? -1
    return { ...viewOf(room.ping, own, room.options), time: recordTargets(drawn, beams, own) }
  }

  function beamOf({ origin, direction }: Ray, slope: number, margin: number): Beam {
    const { range, radius } = arsenal.weapon
    return { origin, axis: direction, range: range + margin, padding: radius + margin, slope, entry: 0 }
  }

  /** Moves a camera's ray to the player's body as the server would, so that both scatter the same pellets from it. */
  function moveToBody(aim: Aim): MovedRay {
    const given = readAim(aim)
    if (reach.originToleranceExtents === Infinity) return given
    const moveIn = (view: View): MovedRay => {
      const ray = readAim(aim)
      const outcome = fireFromBody(room, reach, { ...ray, view }, arsenal.weapon, recordsOf(room.history, view.viewer))
      return { ...ray, isBlocked: outcome === 'blocked' }
    }
    // Most origins stay where they are, and then nobody else needs posing.
    const movedBy = vec3.distance(moveIn(viewAlong()).origin, given.origin)
    if (movedBy === 0) return given
    return moveIn(viewAlong(beamOf(given, 0, movedBy + extentOf(room, client.entity ?? -1))))
  }

  function predict(id: number, ray: Ray, bloomDegrees: number): PredictedShot {
    const { weapon, held } = arsenal
    const spreadDegrees = spreadFor(weapon, client.entity ?? -1, id, bloomDegrees)
    const view = viewAlong(beamOf(ray, slopeOf(spreadDegrees), 0))
    const pattern = patternOf(weapon, id, Math.random)
    const shot = { ...createShot(room.nobody, view, id), ...ray, weapon, held, spreadDegrees, pattern }
    const cast = aimPellets(room, shot, weapon)
    if (!weapon.projectile) gatherCandidates(room, cast)
    const { directions, hits, walls } = weapon.projectile
      ? openResult(shot)
      : judgeShot(room, room.fairness, shot, weapon, cast)
    closeCast(cast)
    for (const hit of hits) hit.time = client.viewTime
    return { shot: id, weapon: held, origin: ray.origin, directions, hits, walls }
  }

  /**
   * A driver draws its passengers on its own vehicle, ahead of where the server will look for them. A ray that meets
   * one is moved back by as much.
   */
  function followTarget(ray: Ray): Ray {
    const { places } = displaced
    if (places.size === 0) return ray
    const target = predict(lastShot + 1, ray, 0).hits.at(0)?.entity ?? -1
    const place = places.get(target)?.place
    if (place === undefined) return ray
    const offset = vec3.subtract(blankVec3(), place, placeOf(mirror.timelines.layout, target))
    return { ...ray, origin: vec3.add(offset, offset, ray.origin) as Vec3 }
  }

  function show(predicted: PredictedShot): void {
    const { shot, hits } = predicted
    if (arsenal.weapon.projectile) launch(predicted, arsenal.weapon)
    else
      awaited.set(
        shot,
        hits.map(({ entity, zone, damage }) => ({ entity, zone, damage, serverEid: client.toServer(entity) })),
      )
  }

  function launch({ shot, weapon, origin, directions }: Omit<PredictedShot, 'hits' | 'walls'>, spec: WeaponSpec): void {
    const { spawnProjectile } = options
    if (!spawnProjectile) return
    for (const [pellet, direction] of directions.entries()) {
      const projectile = { shot, pellet, weapon, origin, direction }
      addStandIn(standIns, spawnProjectile(projectile), projectile, spec)
    }
  }

  effects.listeners.push(listenerOf(standIns), {
    onDraw() {
      heldSince = pulledAt
      pulledAt = undefined
      followServer()
    },
    onDelivered: followServer,
    onWatchedShot: guard(effects.report, 'spawnProjectile', (watched: WireWatchedShot) => {
      const weapon = watched.launch > 0 ? arsenal.weapons.at(watched.weapon) : undefined
      if (weapon?.projectile) launch({ ...watched, shot: watched.launch }, checkWeapon(weapon))
    }),
    onVerdict(verdict) {
      const wounds = awaited.get(verdict.shot)
      awaited.delete(verdict.shot)
      if (!wounds) return
      for (const wound of wounds)
        if (wound.entity !== undefined && client.toServer(wound.entity) !== wound.serverEid) wound.entity = undefined
      verdict.isMispredicted = differ(wounds, verdict.hits)
    },
  })

  return {
    arsenal,
    fire(aim) {
      readAim(aim)
      const shots: PredictedShot[] = []
      if (client.state !== 'connected' || client.entity === undefined) return shots
      if (options.weapons === undefined && !effects.weapons.isSynced())
        throw rewindError('the shooter has no weapons. Give createShooter its "weapons", or the server "syncWeapons".')
      pulledAt = settings.now()
      while (shots.length === 0 || arsenal.weapon.cooldownMs > 0) {
        const bloomDegrees = arsenal.bloomAt(client.viewTime)
        if (!arsenal.fire(pulledAt, heldSince, client.viewTime)) break
        const ray = moveToBody(aim)
        nameWeapon()
        // The real body may have a line that the predicted one lacks, so the server gets to try the camera's ray itself.
        lastShot = client.fire(ray.isBlocked ? aim : followTarget(ray))
        noteShot(lastShot)
        shots.push(predict(lastShot, ray, bloomDegrees))
        show(shots[shots.length - 1])
      }
      return shots
    },
    preview: (aim) => predict(lastShot + 1, moveToBody(aim), arsenal.bloomAt(client.viewTime)),
  }
}

type MovedRay = Ray & { isBlocked?: boolean }

/** A checked aim, with its direction at length 1. */
interface Ray {
  origin: Vec3
  direction: Vec3
}

function readAim(aim: Aim): Ray {
  const [origin, direction] = [blankVec3(), blankVec3()]
  const isSound = readPoint(origin, aim?.origin) && readDirection(direction, aim?.direction)
  if (isSound && origin.every((value) => Number.isFinite(Math.fround(value)))) return { origin, direction }
  throw rewindError('a shot needs an "origin" and a "direction" of three finite numbers each, the direction not all 0.')
}

type Wound = Pick<Verdict['hits'][number], 'entity' | 'zone' | 'damage'>

/** Whether two lists of hits differ in which zones of which entities were hit, or in the damage to one. */
function differ(predicted: Wound[], judged: Wound[]): boolean {
  return [...predicted, ...judged].some(({ entity, zone }) => {
    const [ours, theirs] = [predicted, judged].map((wounds) =>
      wounds.filter((each) => each.entity === entity && each.zone === zone),
    )
    const [expected, dealt] = [ours, theirs].map((wounds) => wounds.reduce((sum, { damage }) => sum + damage, 0))
    return ours.length === 0 || theirs.length === 0 || Math.abs(expected - dealt) > DAMAGE_TOLERANCE * Math.abs(dealt)
  })
}
