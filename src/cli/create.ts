// The command that copies the package's starter game into a new folder.
import { existsSync, readdirSync, statSync } from 'node:fs'
import { cp, readFile, writeFile } from 'node:fs/promises'
import { createRequire } from 'node:module'
import { dirname, join } from 'node:path'
import { rewindError } from '../check.ts'
import type { Printed } from './options.ts'

/** The fields of a package.json that are read here. */
interface Manifest {
  version: string
  files: string[]
  dependencies: Record<string, string>
  devDependencies?: unknown
  scripts?: unknown
}

/** The version of a build that has never been released, and which no registry has. */
const UNRELEASED = '0.0.0'
const VENDORED = 'vendor/bitecs-rewind'

/** Writes the starter into `folder`, which must be empty or not yet exist. `library` is this package's own folder. */
export async function createGame(folder: string, library = ownFolder()): Promise<Printed> {
  const quoted = JSON.stringify(folder)
  checkEmpty(folder)
  try {
    const own = await readManifest(library)
    const isReleased = own.version !== UNRELEASED
    await cp(join(library, 'starter'), folder, { recursive: true })
    if (!isReleased) await copyLibrary(library, own, join(folder, VENDORED))

    const game = await readManifest(folder)
    game.dependencies['bitecs-rewind'] = isReleased ? `^${own.version}` : `file:${VENDORED}`
    await writeManifest(folder, game)
    // npm leaves files of this name out of a package, so the starter cannot hold it.
    await writeFile(join(folder, '.gitignore'), 'node_modules\n/dist\n')

    return {
      result: `Wrote a game to ${quoted}. To play it, go into that folder and run:\n\n  npm install\n  npm start\n`,
      remarks: isReleased ? [] : [`This build of bitecs-rewind is not on npm, so the game has a copy in ${VENDORED}.`],
    }
  } catch (cause) {
    throw rewindError(`cannot write a game to ${quoted}: ${(cause as Error).message}.`, { cause })
  }
}

const ownFolder = (): string => dirname(createRequire(import.meta.url).resolve('bitecs-rewind/package.json'))

function checkEmpty(folder: string): void {
  if (!existsSync(folder)) return
  const quoted = JSON.stringify(folder)
  if (!statSync(folder).isDirectory()) throw rewindError(`${quoted} is a file. Name a new folder, or an empty one.`)
  const [first] = readdirSync(folder)
  if (first === undefined) return
  throw rewindError(
    `the folder ${quoted} is not empty: it holds ${JSON.stringify(first)}. Name a new folder, or an empty one.`,
  )
}

/** Copies what the package ships. npm would try to build a folder that names scripts and tools, so those are left out. */
async function copyLibrary(library: string, manifest: Manifest, target: string): Promise<void> {
  for (const name of [...manifest.files, 'LICENSE'])
    await cp(join(library, name), join(target, name), { recursive: true })
  await writeManifest(target, { ...manifest, scripts: undefined, devDependencies: undefined })
}

const readManifest = async (folder: string): Promise<Manifest> =>
  JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'))

const writeManifest = (folder: string, manifest: Manifest): Promise<void> =>
  writeFile(join(folder, 'package.json'), `${JSON.stringify(manifest, null, 2)}\n`)
