// What the command line accepts, and what a command gives back.
import { parseArgs } from 'node:util'
import { rewindError } from '../check.ts'

/** The text of --help. */
export const USAGE = `Usage:
  bitecs-rewind create FOLDER               Write a small 3D game to start from
  bitecs-rewind fit MODEL [options]         Fit hitboxes to a .glb or .gltf model
  bitecs-rewind score MODEL RIG [options]   Score and draw a rig that you have edited

Options for fit:
  --out FILE          Where to write the rig. Without it, the rig is printed
  --height NUMBER     The character's height in your world's units
  --max-hitboxes N    At most this many. Default 24

Options for fit and score:
  --preview FILE      Draw the hitboxes from the front and the side, as SVG
  --json              Print only the score: {"caught","air","zones"}
  --force             Overwrite files that exist
  --exclude NAME      Leave out a mesh or a bone. Repeat it for more
  --include NAME      Keep a mesh or a bone that looks like a weapon, a cape or a hat
  --clips FILE        Another file of clips, matched by bone name. Repeat it for more
  --play CLIP         Pose the character in this clip only. Repeat it for more
`

const text = { type: 'string' } as const
const texts = { type: 'string', multiple: true } as const
const OPTIONS = {
  out: text,
  height: text,
  'max-hitboxes': text,
  preview: text,
  json: { type: 'boolean' },
  force: { type: 'boolean' },
  exclude: texts,
  include: texts,
  clips: texts,
  play: texts,
  help: { type: 'boolean', short: 'h' },
} as const

type Parsed = ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>>

/** The options that were given, by name. */
export type Options = Parsed['values']

/** What a command has to say: its result, for standard output, and remarks, for standard error. */
export interface Printed {
  result: string
  remarks: string[]
}

/** Splits the arguments into options and the rest, or says which option is wrong. */
export function parseCommand(args: string[]): Parsed {
  try {
    return parseArgs({ args, options: OPTIONS, allowPositionals: true })
  } catch (cause) {
    throw rewindError(`${(cause as Error).message.split(/\.\s|\n/)[0]}; see --help.`, { cause })
  }
}
