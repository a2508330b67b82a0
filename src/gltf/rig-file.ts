import { MAX_JSON_BYTES, parseJson } from '../json.ts'
import { checkRig, type Rig } from '../rig/format.ts'
import { readError, readFileUpTo, refuseLookalikes } from './files.ts'

/**
 * Reads and checks a rig file, as a person may have saved it: with comments, trailing commas, any line ends, and in
 * UTF-8 or UTF-16.
 */
export async function readRig(file: string | URL): Promise<Rig> {
  try {
    const bytes = await readFileUpTo(file, MAX_JSON_BYTES)
    refuseLookalikes(bytes)
    return checkRig(parseJson(bytes))
  } catch (error) {
    throw readError(error, file)
  }
}

/** A rig as JSON with one hitbox to a line, which is easier to read and to edit than `JSON.stringify`'s layout. */
export function formatRig(rig: Rig): string {
  const inline = (value: unknown): string => {
    if (Array.isArray(value)) return `[${value.map(inline).join(', ')}]`
    return typeof value === 'object' ? `{ ${entriesOf(value as object).join(', ')} }` : JSON.stringify(value)
  }
  const entriesOf = (object: object): string[] =>
    Object.entries(object).flatMap(([key, value]) => (value === undefined ? [] : [`"${key}": ${inline(value)}`]))
  const { hitboxes, ...head } = checkRig(rig)
  const lines = [...entriesOf(head), `"hitboxes": [\n    ${hitboxes.map(inline).join(',\n    ')}\n  ]`]
  return `{\n  ${lines.join(',\n  ')}\n}\n`
}
