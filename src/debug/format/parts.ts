// What all the parts of a report are made of.
import * as v from 'valibot'
import { fields, finite, numberWhere, triple, whole } from '../../check.ts'
import type { Vec3 } from '../../geometry/vector.ts'
import type { JsonNumber, JsonVec3 } from '../plain.ts'

export const listOf = <Item>(item: v.GenericSchema<Item>): v.GenericSchema<Item[]> => v.array(item, 'a list')

export const anyNumber = v.custom<JsonNumber>(
  (value) => typeof value === 'number' || value === 'NaN' || value === 'Infinity' || value === '-Infinity',
  'a number, or one of "NaN", "Infinity", "-Infinity"',
)
export const anyVector = triple(anyNumber as v.GenericSchema<number>) as v.GenericSchema<JsonVec3>
export const point: v.GenericSchema<Vec3> = triple(finite)
export const index = whole(0, 2 ** 31)

export const posture = fields({
  /** An index into the report's `rigs`. */
  rig: index,
  /** Seven numbers a bone, as a pose writer writes them. */
  pose: listOf(numberWhere((value) => Number.isFinite(Math.fround(value)), 'a number that fits a float32')),
})

/** An entity's hitboxes at one moment. */
export interface Posture extends v.InferOutput<typeof posture> {}
