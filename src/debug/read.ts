import * as v from 'valibot'
import { checkWeapon } from '../api/reports.ts'
import { check, clauseOf, rewindError } from '../check.ts'
import { parseJson } from '../json.ts'
import { BONE_STRIDE, checkRig } from '../rig/format.ts'
import type { Posture } from './format/parts.ts'
import { reportSchema, type ShotReport } from './format/report.ts'

/** Frames times bodies, which is the work of judging again. 1,000 entities over 60 s at 30 ticks a second fit. */
const MAX_PLACES = 2_000_000

/**
 * Returns a checked copy of a report, or throws an error that names the fault. `source` is a file's bytes, its text,
 * or parsed JSON. The text may have comments, trailing commas and any line ends, in UTF-8 or UTF-16.
 */
export function readReport(source: Uint8Array | ArrayBuffer | string | object): ShotReport {
  // Twice, since a logger may have quoted the report's text as a string.
  const value = parseIfText(parseIfText(source instanceof ArrayBuffer ? new Uint8Array(source) : source))
  checkKind(value)
  const report = check('the shot report', reportSchema, value)
  report.rigs = report.rigs.map((rig, index) => explained(`"rigs.${index}" in the shot report`, () => checkRig(rig)))
  const { weapon } = report
  if (weapon !== undefined) {
    explained('the shot report', () => checkWeapon(weapon))
    report.weapon = JSON.parse(JSON.stringify(weapon))
  }
  checkReferences(report)
  // Version 3 asks for less than 1 and 2 did, and means the same by it.
  report.version = 3
  return report
}

function parseIfText(source: unknown): unknown {
  const isText = typeof source === 'string' || source instanceof Uint8Array
  return isText ? explained('cannot read the shot report', () => parseJson(source)) : source
}

function explained<Value>(where: string, read: () => Value): Value {
  try {
    return read()
  } catch (cause) {
    throw rewindError(`${where}: ${clauseOf(cause as Error)}.`, { cause })
  }
}

/** Comes first, because any other complaint about a later version, or about another kind of file, would mislead. */
function checkKind(value: unknown): void {
  if (Array.isArray(value)) throw rewindError(`this is a list of ${value.length}, not a shot report. Give one report.`)
  const version = v.picklist([1, 2, 3], '1, 2 or 3, the versions that this release reads')
  const kind = check(
    'the shot report',
    v.looseObject({ version }, 'an object that recordShots wrote, with a "version"'),
    value,
  )
  if ('verdict' in kind && !('evidence' in kind)) {
    throw rewindError('the shot report has no "evidence", so it is a summary. Give the whole report.')
  }
}

function checkReferences({ verdict, kept, rigs, candidates, evidence: { frames, bodies } }: ShotReport): void {
  function need(isRight: boolean, path: string, right: string): void {
    if (!isRight) throw rewindError(`"${path}" in the shot report must be ${right}.`)
  }
  function checkPosture({ rig, pose }: Posture, path: string): void {
    need(rig < rigs.length, `${path}.rig`, `below ${rigs.length}, the number of rigs`)
    const length = rigs[rig].bones.length * BONE_STRIDE
    need(pose.length === length, `${path}.pose`, `${length} numbers, seven for each bone of its rig`)
  }

  need(kept.length >= verdict.hits.length, 'kept', 'a list with an entry for each hit')
  need(frames.length * bodies.length <= MAX_PLACES, 'evidence', `at most ${MAX_PLACES} frames times bodies`)
  for (const [index, { rewound, present }] of candidates.entries()) {
    checkPosture(rewound, `candidates.${index}.rewound`)
    if (present) checkPosture(present, `candidates.${index}.present`)
  }
  const seen = new Set<number>()
  for (const [index, { entity, records, drawn = [] }] of bodies.entries()) {
    for (const [at, answer] of drawn.entries())
      if ('pose' in answer) checkPosture(answer, `evidence.bodies.${index}.drawn.${at}`)
    need(!seen.has(entity), `evidence.bodies.${index}.entity`, 'an entity that no other body has')
    seen.add(entity)
    for (const [at, record] of records.entries()) {
      const path = `evidence.bodies.${index}.records.${at}`
      const isInTurn = record.frame < frames.length && (at === 0 || record.frame > records[at - 1].frame)
      need(isInTurn, `${path}.frame`, `above that of the record before, and below ${frames.length}`)
      checkPosture(record, path)
    }
  }
}
