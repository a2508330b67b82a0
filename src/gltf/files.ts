import { createReadStream } from 'node:fs'
import { stat } from 'node:fs/promises'
import { buffer } from 'node:stream/consumers'
import { fileURLToPath } from 'node:url'
import { clauseOf, rewindError } from '../check.ts'

/** A file's path, given as such or as a URL. */
export const pathOf = (file: string | URL): string => (file instanceof URL ? fileURLToPath(file) : file)

/** What to call a file, or its bytes, in a message. */
export const labelOf = (source: string | URL | Uint8Array): string =>
  source instanceof Uint8Array ? 'the .glb data' : JSON.stringify(pathOf(source))

/** The bytes of a file. A pipe states no size, so the reading itself stops at the limit too. */
export async function readFileUpTo(file: string | URL, maxBytes: number): Promise<Uint8Array> {
  const isSmall = (await stat(file)).size <= maxBytes
  const bytes = isSmall && (await buffer(createReadStream(file, { end: maxBytes, highWaterMark: 2 ** 20 })))
  if (!bytes || bytes.length > maxBytes) throw new Error(`it is over the limit of ${maxBytes / 1e6} MB`)
  return bytes
}

/** Throws if these bytes are what people often have in place of the file that they meant. */
export function refuseLookalikes(bytes: Uint8Array): void {
  const start = Buffer.from(bytes.subarray(0, 200)).toString().trimStart()
  if (start.startsWith('version https://git-lfs'))
    throw new Error('it is a Git LFS pointer, not the file itself; run "git lfs install" and "git lfs pull"')
  if (/^(Kaydara FBX|; FBX)/.test(start))
    throw new Error('it is an FBX file; convert it to .glb, with Blender or FBX2glTF')
}

/** The error for a file that could not be read. It has no `cause`, which would print the file's text unescaped. */
export const readError = (error: unknown, source: string | URL | Uint8Array): Error =>
  rewindError(`cannot read ${labelOf(source)}: ${explain(error as Error, source)}.`)

function explain(error: NodeJS.ErrnoException, source: string | URL | Uint8Array): string {
  const isSource = !(source instanceof Uint8Array) && error.path === pathOf(source)
  if (error.code === 'ENOENT')
    return isSource ? 'there is no such file' : `it needs the file ${JSON.stringify(error.path)}, which is missing`
  if (error.code === 'EISDIR') return 'it is a folder'
  if (error instanceof SyntaxError) return 'it is cut off, or is not a .glb or .gltf file'
  const detail = clauseOf(error)
  return error instanceof TypeError || error instanceof RangeError ? `it is damaged (${detail})` : detail
}
