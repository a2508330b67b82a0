// What a shot finds on its way to the verdict that would be gone by then.
import type { Aim, Shot, ShotResult } from '../combat/shot.ts'
import type { Combat } from '../combat/state.ts'
import type { Vec3, Vec3Like } from '../geometry/vector.ts'
import type { Picture } from '../query/body.ts'
import type { Shift, Sight } from '../query/sight.ts'
import type { Rig } from '../rig/format.ts'
import type { Shooter, WallAnswer } from './report.ts'

/** A recorder's notes on a shot that waits for its verdict. */
export interface Notes {
  aim: { origin: Vec3; direction: Vec3 }
  sight: Pick<Sight, 'echo' | 'seen' | 'floor'>
  shooter: Omit<Shooter, 'removed'>
  wasRefusedOnArrival?: boolean
  walls: WallAnswer[]
  /** The answers of the sight's `shift`, by entity. */
  shifts: Map<number, Vec3>
  /** The answers of the sight's `picture`, by entity and time. */
  drawn: Map<number, Map<number, { shift: Vec3 } | { rig: Rig; pose: Float32Array }>>
}

/** A shot that has just got its verdict. Its cast is still open. */
export interface Judged {
  combat: Combat
  shot: Shot
  result: ShotResult
  notes: Notes
}

/** The columns of `Weapon` that a verdict depends on. */
export const WEAPON_STATE = ['held', 'ammo', 'readyAt', 'reloadedAt', 'respawnedAt', 'dyingReadyAt'] as const
type WeaponState = Record<(typeof WEAPON_STATE)[number], number>

const numberIn = (value: unknown): number | undefined =>
  typeof value === 'number' && !Number.isNaN(value) ? value : undefined

/** `value` may be anything that a client sent, so nothing but numbers is kept of it. */
const numbersIn = (value: Vec3Like | undefined): Vec3 => [0, 1, 2].map((axis) => numberIn(value?.[axis]) ?? NaN) as Vec3

/** Notes a shot as it arrives, before it draws on the weapon. From here on its `shift` and its `picture` are noted too. */
export function noteArrival(combat: Combat, shot: Shot, aim: Aim | undefined, sight: Sight | undefined): Notes {
  const { view } = shot
  const { weapon } = combat
  const entity = view.viewer
  const shifts: Notes['shifts'] = new Map()
  const drawn: Notes['drawn'] = new Map()
  view.shift &&= noteShifts(view.shift, shifts)
  view.picture &&= notePicture(view.picture, drawn)
  return {
    aim: { origin: numbersIn(aim?.origin), direction: numbersIn(aim?.direction) },
    sight: {
      echo: numberIn(sight?.echo),
      seen: Number.isFinite(sight?.seen) ? sight?.seen : undefined,
      floor: view.floor === -Infinity ? undefined : view.floor,
    },
    shooter: {
      entity: numberIn(entity) ?? NaN,
      ...(Object.fromEntries(WEAPON_STATE.map((key) => [key, shot.weapon ? weapon[key][entity] : 0])) as WeaponState),
      queued: (shot.weapon ? weapon.queued[entity] : combat.unarmedQueued) - 1,
      ...(shot.weapon && lifeOf(combat, entity)),
    },
    walls: [],
    shifts,
    drawn,
  }
}

/** Notes what `RewindQuery` finds as it turns to a shot. The game may kill or revive the shooter after that. */
export function noteCheck(combat: Combat, { view: { viewer }, reason }: Shot, notes: Notes): void {
  notes.wasRefusedOnArrival ??= reason !== undefined
  if (!notes.wasRefusedOnArrival) Object.assign(notes.shooter, lifeOf(combat, viewer))
}

const lifeOf = ({ hitbox }: Combat, eid: number): Pick<Notes['shooter'], 'life'> =>
  hitbox.rig[eid] ? { life: { dead: hitbox.dead[eid] !== 0, diedAt: hitbox.diedAt[eid] } } : {}

function notePicture(picture: Picture, drawn: Notes['drawn']): Picture {
  return (body, moment, beam) => {
    picture(body, moment, beam)
    const { entity, rig, from, shift } = body
    const answer =
      from === body.drawn ? { rig: rig.source, pose: from.slice(0, rig.pose.length) } : { shift: numbersIn(shift) }
    drawn.set(entity, (drawn.get(entity) ?? new Map()).set(moment.time, answer))
  }
}

function noteShifts(shift: Shift, shifts: Notes['shifts']): Shift {
  return (entity, time, out) => {
    shift(entity, time, out)
    shifts.set(entity, numbersIn(out))
  }
}
