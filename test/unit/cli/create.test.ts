import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { buildLevel } from '../../../scripts/starter/level.ts'
import { runCommand } from '../../../src/cli/command.ts'
import { createGame } from '../../../src/cli/create.ts'

const scratch = mkdtempSync(join(tmpdir(), 'create-'))
afterAll(() => rmSync(scratch, { recursive: true }))

const newFolder = () => mkdtempSync(join(scratch, 'folder-'))
const manifestIn = (...path) => JSON.parse(readFileSync(join(...path, 'package.json'), 'utf8'))

/** The package as npm installs it, with this version. */
function installed(version) {
  const folder = newFolder()
  for (const name of ['starter', 'docs', 'LICENSE']) cpSync(name, join(folder, name), { recursive: true })
  mkdirSync(join(folder, 'dist'))
  writeFileSync(join(folder, 'dist/index.js'), '')
  writeFileSync(join(folder, 'package.json'), JSON.stringify({ ...manifestIn('.'), version }))
  return folder
}

test('a released version writes a game that depends on that version, in an empty folder or a new one', async () => {
  for (const game of [newFolder(), join(newFolder(), 'games', 'mein Spiel ü')]) {
    expect((await createGame(game, installed('1.2.3'))).remarks).toEqual([])
    expect(manifestIn(game).dependencies['bitecs-rewind']).toBe('^1.2.3')
    expect(readdirSync(game).sort()).toEqual(['.gitignore', ...readdirSync('starter')].sort())
  }
})

test('a build that no registry has puts a copy of itself in the game, with nothing for npm to build', async () => {
  const game = newFolder()
  expect((await createGame(game, installed('0.0.0'))).remarks[0]).toContain('is not on npm')
  expect(manifestIn(game).dependencies['bitecs-rewind']).toBe('file:vendor/bitecs-rewind')
  expect(readdirSync(join(game, 'vendor/bitecs-rewind/dist'))).toEqual(['index.js'])
  const { scripts, devDependencies, dependencies } = manifestIn(game, 'vendor/bitecs-rewind')
  expect([scripts, devDependencies, dependencies]).toEqual([undefined, undefined, manifestIn('.').dependencies])
})

test('a folder that is not empty, a file and a path through a file are refused, and left as they were', async () => {
  const folder = newFolder()
  const file = join(folder, '.notes')
  writeFileSync(file, 'mine')
  await expect(runCommand(['create', folder])).rejects.toThrow('is not empty: it holds ".notes". Name a new folder')
  await expect(runCommand(['create', file])).rejects.toThrow('is a file')
  await expect(runCommand(['create', join(file, 'game')])).rejects.toThrow('cannot write a game to')
  expect([readdirSync(folder), readFileSync(file, 'utf8')]).toEqual([['.notes'], 'mine'])
})

test.each([[[]], [['']], [['my', 'game']], [['game', '--force']]])('create %j is refused', async (args) => {
  await expect(runCommand(['create', ...args])).rejects.toThrow('"create" takes one folder and no options')
})

test('the starter asks for the versions that the library is tested with', () => {
  const { dependencies, devDependencies } = manifestIn('starter')
  expect(manifestIn('.').devDependencies).toMatchObject({ ...dependencies, ...devDependencies })
})

test("the starter's level is the one that its script builds", async () => {
  const withoutGenerator = (bytes) => JSON.parse(jsonOf(Buffer.from(bytes)).replace(/"generator":"[^"]*",/, ''))
  const jsonOf = (glb) => glb.toString('utf8', 20, 20 + glb.readUInt32LE(12))
  expect(withoutGenerator(readFileSync('starter/public/level.glb'))).toEqual(withoutGenerator(await buildLevel()))
})
