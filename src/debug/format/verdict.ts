// A shot's result, as a report stores it.
import * as v from 'valibot'
import { DENIALS, REJECTIONS, type ShotResult } from '../../api/reports.ts'
import { fields, finite, flag, name, oneOf } from '../../check.ts'
import { anyNumber, anyVector, index, listOf, point } from './parts.ts'

const hit = {
  entity: index,
  bone: name,
  zone: name,
  material: name,
  distance: finite,
  point,
  normal: anyVector,
  time: finite,
}
const priced = { ...hit, pellet: index, damage: anyNumber }

const verdict = fields({
  shooter: anyNumber,
  id: v.optional(anyNumber),
  status: oneOf('hit', 'miss', 'rejected'),
  reason: v.optional(oneOf(...REJECTIONS, 'origin-too-far', 'origin-behind-wall')),
  time: anyNumber,
  weapon: v.optional(index),
  origin: v.optional(point),
  directions: v.optional(listOf(point)),
  walls: v.optional(
    listOf(
      fields({
        pellet: index,
        distance: finite,
        point: anyVector,
        material: v.string('a name in quotes'),
        normal: v.optional(anyVector),
        isPierced: flag,
        entity: v.optional(index),
      }),
    ),
  ),
  hits: listOf(fields(priced)),
  denied: listOf(fields({ ...priced, reason: oneOf(...DENIALS, 'corner') })),
  projectiles: listOf(
    fields({
      status: oneOf('flying', 'hit', 'wall', 'spent'),
      hit: v.nullable(fields(hit)),
      position: point,
      velocity: point,
      distance: finite,
      time: finite,
    }),
  ),
})

type OptionalInVerdict = 'id' | 'reason' | 'weapon' | 'origin' | 'directions' | 'walls'

export const verdictSchema = verdict as v.GenericSchema as v.GenericSchema<
  Omit<ShotResult, OptionalInVerdict> & Partial<Pick<ShotResult, OptionalInVerdict>>
>
