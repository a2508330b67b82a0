import * as v from 'valibot'
import { DENIALS, fairnessSchema, REJECTIONS } from '../api/reports.ts'
import {
  between,
  fields,
  finite,
  flag,
  layerMask,
  name,
  nonNegative,
  numberWhere,
  oneOf,
  triple,
  whole,
} from '../check.ts'

const listOf = <Item extends v.GenericSchema>(item: Item): v.ArraySchema<Item, string> => v.array(item, 'a list')

// These are functions so that a bundle that only draws reports can drop them.

const anyNumber = (): v.GenericSchema =>
  v.custom(
    (value) => typeof value === 'number' || value === 'NaN' || value === 'Infinity' || value === '-Infinity',
    'a number, or one of "NaN", "Infinity", "-Infinity"',
  )

const anyVector = (): v.GenericSchema => triple(anyNumber() as v.GenericSchema<number>)
const index = (): v.GenericSchema<number> => whole(0, 2 ** 31)

const postureFields = (): v.ObjectEntries => ({
  rig: index(),
  pose: listOf(numberWhere((value) => Number.isFinite(Math.fround(value)), 'a number that fits a float32')),
})

const wallFields = (): v.ObjectEntries => ({
  distance: v.optional(anyNumber()),
  thickness: v.optional(anyNumber()),
  material: v.optional(v.string('a name in quotes')),
  normal: v.optional(anyVector()),
})

/** Fields that versions 1 and 2 had. They are kept as they were written, and nothing reads them. */
const retired = (...names: string[]): v.ObjectEntries =>
  Object.fromEntries(names.map((key) => [key, v.optional(v.unknown())]))

function verdictSchema(): v.GenericSchema {
  const point = triple(finite)
  const hit = {
    entity: index(),
    bone: name,
    zone: name,
    material: name,
    distance: finite,
    point,
    normal: anyVector(),
    time: finite,
  }
  const priced = { ...hit, pellet: index(), damage: anyNumber() }
  return fields({
    shooter: anyNumber(),
    id: v.optional(anyNumber()),
    status: oneOf('hit', 'miss', 'rejected'),
    reason: v.optional(oneOf(...REJECTIONS, 'origin-too-far', 'origin-behind-wall')),
    time: anyNumber(),
    weapon: v.optional(index()),
    origin: v.optional(point),
    directions: v.optional(listOf(point)),
    walls: v.optional(
      listOf(
        fields({
          pellet: index(),
          distance: finite,
          point: anyVector(),
          material: v.string('a name in quotes'),
          normal: v.optional(anyVector()),
          isPierced: flag,
          entity: v.optional(index()),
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
}

function evidenceSchema(): v.GenericSchema {
  const number = anyNumber()
  const maybe = v.optional(number)
  const record = fields({ frame: index(), ...postureFields(), continues: flag, invulnerable: flag, dead: flag })
  return fields({
    shooter: fields({
      entity: number,
      held: v.optional(whole(0, 255)),
      ...retired('ammo', 'readyAt', 'reloadedAt', 'respawnedAt', 'dyingReadyAt', 'queued', 'life', 'removed'),
    }),
    serial: index(),
    floor: maybe,
    maxShift: number,
    originToleranceExtents: number,
    cornerToleranceExtents: maybe,
    isRiderOrigin: v.optional(v.literal(true, 'true')),
    fairness: fairnessSchema,
    ...retired('allowShot'),
    frames: v.pipe(
      listOf(finite),
      v.check(
        (times) => times.length > 0 && times.every((time, at) => at === 0 || time >= times[at - 1]),
        'a list of at least one time, oldest first',
      ),
    ),
    walls: v.optional(
      listOf(
        fields({
          origin: anyVector(),
          direction: anyVector(),
          range: number,
          ...wallFields(),
          adjoining: v.optional(listOf(fields(wallFields()))),
          ...retired('threw'),
        }),
      ),
    ),
    bodies: listOf(
      fields({
        entity: index(),
        layers: layerMask,
        cover: flag,
        invulnerable: flag,
        bornIn: index(),
        shift: v.optional(anyVector()),
        drawn: v.optional(
          listOf(
            v.union(
              [fields({ time: finite, ...postureFields() }), fields({ time: finite, shift: triple(finite) })],
              'an object { time, rig, pose } or { time, shift }',
            ),
          ),
        ),
        removed: v.optional(v.literal(true, 'true')),
        withheld: v.optional(v.literal(true, 'true')),
        records: listOf(record),
      }),
    ),
  })
}

/** The shape of a report. Its weapon and its rigs have checks of their own. */
export function reportSchema(): v.GenericSchema {
  const point = triple(finite)
  const posture = fields(postureFields())
  return fields({
    version: finite,
    verdict: verdictSchema(),
    timing: fields({
      arrival: finite,
      rttMs: between(0, 60_000),
      viewDelayMs: nonNegative,
      fudgeMs: finite,
      maxRewindMs: between(0, 60_000),
      allowanceMs: anyNumber(),
      expected: finite,
      echo: v.optional(anyNumber()),
      seen: v.optional(finite),
      clamp: v.optional(oneOf('window', 'corridor', 'floor', 'history')),
      present: finite,
      earlyMs: v.optional(finite),
    }),
    aim: fields({ origin: anyVector(), direction: anyVector() }),
    weapon: v.optional(v.unknown()),
    nearest: v.optional(
      fields({
        entity: index(),
        bone: name,
        zone: name,
        pellet: index(),
        gap: nonNegative,
        from: point,
        point,
        time: finite,
      }),
    ),
    cause: v.optional(
      fields({
        kind: oneOf('time', 'wall', 'removed', 'range', 'spread', 'layers'),
        entity: index(),
        zone: name,
        distance: finite,
        moved: v.optional(nonNegative),
      }),
    ),
    rays: listOf(
      fields({
        points: v.pipe(listOf(point), v.minLength(2, 'a list of at least two points')),
        end: oneOf('hit', 'wall', 'spent', 'flying', 'rejected'),
        pierced: listOf(fields({ distance: finite, keep: finite })),
      }),
    ),
    kept: listOf(fields({ falloff: anyNumber(), penetration: anyNumber() })),
    candidates: listOf(fields({ entity: index(), time: anyNumber(), rewound: posture, present: v.optional(posture) })),
    rigs: listOf(v.unknown()),
    unknownWalls: v.optional(index()),
    evidence: evidenceSchema(),
  })
}
