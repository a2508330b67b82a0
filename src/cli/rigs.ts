// The commands that fit hitboxes to a model, and score them.
import { existsSync, statSync } from 'node:fs'
import { mkdir, writeFile } from 'node:fs/promises'
import { dirname, parse, resolve } from 'node:path'
import { printable, rewindError } from '../check.ts'
import { isAFigure } from '../gltf/body.ts'
import { readCharacter } from '../gltf/character.ts'
import { fitRig } from '../gltf/fit.ts'
import { previewRig } from '../gltf/preview.ts'
import { formatRig, readRig } from '../gltf/rig-file.ts'
import { type RigScore, scoreRig } from '../gltf/score.ts'
import type { Rig } from '../rig/format.ts'
import type { Options, Printed } from './options.ts'

/** Runs `fit` or `score` on the model, which is the first of `files`. It writes nothing if an input is wrong. */
export async function runRigCommand(command: 'fit' | 'score', files: string[], values: Options): Promise<Printed> {
  const { out, preview, json, force, exclude, include, play, clips = [] } = values
  const misplaced = (['out', 'height', 'max-hitboxes'] as const).find((option) => option in values)
  if (command === 'score' && misplaced) throw rewindError(`--${misplaced} belongs to "fit", not to "score".`)
  const fitOptions = {
    height: numberOf('height', values.height),
    maxHitboxes: numberOf('max-hitboxes', values['max-hitboxes']),
  }
  checkOutputs(
    [out, preview].filter((file) => file !== undefined),
    [...files, ...clips],
    force,
  )

  const character = await readCharacter(files[0], { exclude, include, play, clips: byClipName(clips) })
  const rig = command === 'fit' ? fitRig(character, fitOptions) : await readRig(files[1])
  const score = scoreRig(character, rig)
  if (out !== undefined) await save(out, formatRig(rig), force)
  if (preview !== undefined) await save(preview, previewRig(character, rig), force)

  const remarks = [...character.notes, ...doubtsAbout(rig, score, isAFigure(character.skeleton))]
  const rounded = (_: string, value: unknown): unknown => (typeof value === 'number' ? Number(value.toFixed(4)) : value)
  if (json) return { result: `${JSON.stringify(score, rounded)}\n`, remarks }
  const summary = summarize(rig, score)
  if (command === 'fit' && out === undefined) return { result: formatRig(rig), remarks: [...remarks, summary] }
  const written = [out, preview].flatMap((file) => (file === undefined ? [] : [`Wrote ${file}\n`]))
  return { result: `${summary}\n${written.join('')}`, remarks }
}

function numberOf(option: string, value: string | undefined): number | undefined {
  if (value === undefined) return undefined
  if (Number(value) > 0) return Number(value)
  throw rewindError(`--${option} is ${JSON.stringify(value)}, but must be a number above 0, with no unit or comma.`)
}

/** A clip is named after its file, or after its whole path if two files have the same name. */
function byClipName(files: string[]): Record<string, string> {
  const names = files.map((file) => parse(file).name)
  const isUnique = (name: string): boolean => names.indexOf(name) === names.lastIndexOf(name)
  return Object.fromEntries(files.map((file, index) => [isUnique(names[index]) ? names[index] : file, file]))
}

function checkOutputs(outputs: string[], inputs: string[], force = false): void {
  const taken = inputs.map((file) => resolve(file))
  for (const file of outputs) {
    const quoted = JSON.stringify(file)
    if (taken.includes(resolve(file)))
      throw rewindError(`${quoted} is named twice; give each output a file of its own.`)
    taken.push(resolve(file))
    if (!existsSync(resolve(file))) continue
    if (statSync(resolve(file)).isDirectory()) throw rewindError(`${quoted} is a folder; name a file in it.`)
    if (!force) throw rewindError(`${quoted} already exists; add --force to overwrite it.`)
  }
}

async function save(file: string, content: string, force = false): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true })
    await writeFile(file, content, { flag: force ? 'w' : 'wx' })
  } catch (cause) {
    throw rewindError(`cannot write ${JSON.stringify(file)}: ${(cause as Error).message}.`, { cause })
  }
}

function doubtsAbout({ hitboxes }: Rig, { caught, air, zones }: RigScore, isFigure: boolean): string[] {
  const doubts: string[] = []
  const hasHead = hitboxes.some(({ zone }) => zone === 'head')
  if (isFigure && !hasHead) doubts.push('No hitbox is in the zone "head". Set the zones in the rig.')
  if (caught < 0.9 || air > 0.2 || (hasHead && zones.head.caught < 0.95))
    doubts.push('This fit is loose. Look at it with --preview, and exclude any stray mesh.')
  return doubts
}

function summarize({ hitboxes, bones }: Rig, { caught, air, zones }: RigScore): string {
  const percent = (share: number): string => `${(100 * share).toFixed(1)}%`
  const row = (zone: string, ...cells: string[]): string =>
    `  ${zone.padEnd(10)}${cells.map((cell) => cell.padStart(10)).join('')}`
  const countIn = (zone: string): string => `${hitboxes.filter((hitbox) => hitbox.zone === zone).length}`
  return [
    `Hitboxes: ${hitboxes.length}. Bones: ${bones.length}.`,
    `They catch ${percent(caught)} of hits on the mesh; ${percent(air)} of hits on them are on air.`,
    row('zone', 'hitboxes', 'caught', 'air'),
    ...Object.entries(zones).map(([zone, own]) =>
      row(printable(zone), countIn(zone), percent(own.caught), percent(own.air)),
    ),
  ].join('\n')
}
