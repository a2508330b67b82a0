// Notes what a shot learns on its way to the verdict, such as the walls' answers. The room does not keep those.
import type { Aim, Combat, Frame, Picture, Shift, Shot, ShotResult } from '../api/reports.ts'
import type { Vec3, Vec3Like } from '../geometry/vector.ts'
import type { Rig } from '../rig/format.ts'
import type { WallAnswer } from './format/evidence.ts'

/** A recorder's notes on a shot that waits for its verdict. */
export interface Notes {
  aim: { origin: Vec3; direction: Vec3 }
  shooter: number
  echo: number | undefined
  /** The occluder's answers, by question. */
  walls: Map<string, WallAnswer>
  /** By slot, the frames in which one of the shot's rays came near a body. */
  met: Map<number, Set<Frame>>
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

const numberIn = (value: unknown): number | undefined =>
  typeof value === 'number' && !Number.isNaN(value) ? value : undefined

/** `value` may be anything that a client sent, so nothing but numbers is kept of it. */
const numbersIn = (value: Vec3Like | undefined): Vec3 => [0, 1, 2].map((axis) => numberIn(value?.[axis]) ?? NaN) as Vec3

/** Notes a shot as it is queued. From here on the answers of its `shift` and its `picture` are noted too. */
export function noteArrival({ view, shooter }: Shot, aim: Aim | undefined): Notes {
  const shifts: Notes['shifts'] = new Map()
  const drawn: Notes['drawn'] = new Map()
  view.shift &&= noteShifts(view.shift, shifts)
  view.picture &&= notePicture(view.picture, drawn)
  return {
    aim: { origin: numbersIn(aim?.origin), direction: numbersIn(aim?.direction) },
    shooter: numberIn(shooter) ?? NaN,
    echo: numberIn(view.sight.echo),
    walls: new Map(),
    met: new Map(),
    shifts,
    drawn,
  }
}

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
