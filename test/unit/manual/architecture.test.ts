import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path/posix'
import { expect, test } from 'vitest'

const page = readFileSync('docs/architecture.md', 'utf8')
const quotedIn = (text: string) => [...text.matchAll(/`([^`]+)`/g)].map(([, code]) => code)
const sources = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => `src/${file.replaceAll('\\', '/')}`)

test('every file that the page on architecture names exists', () => {
  const files = quotedIn(page).filter((code) => code.endsWith('.ts') || code.startsWith('src/'))
  const folders = ['.', 'src', 'src/net/replication']
  expect(files).toContain('src/plugin.ts')
  expect(files.filter((file) => !folders.some((folder) => existsSync(join(folder, file))))).toEqual([])
})

test('imports point up its table of folders', () => {
  const rows = [...page.matchAll(/^\| (`src\/[^|]+)\|/gm)].map(([, cell]) => quotedIn(cell))
  const rowOf = (file: string) => rows.findIndex((row) => row.some((path) => `${file}/`.startsWith(`${path}/`)))
  const importsOf = (file: string) =>
    [...readFileSync(file, 'utf8').matchAll(/from '(\.[^']+)'/g)].map(([, path]) => join(dirname(file), path))
  const downward = sources
    .filter((file) => rowOf(file) >= 0)
    .flatMap((file) => importsOf(file).flatMap((other) => (rowOf(other) > rowOf(file) ? `${file} → ${other}` : [])))

  expect(sources.filter((file) => rowOf(file) < 0).sort()).toEqual(['src/core.ts', 'src/index.ts'])
  expect(downward).toEqual([])
})

test('the net driver and the reports reach a room only through src/api', () => {
  const users = sources.filter(
    (file) => /^import {[^}]*\broomOf\b/m.test(readFileSync(file, 'utf8')) && !file.startsWith('src/api/'),
  )
  expect(users.sort()).toEqual(['src/loop.ts', 'src/plugin.ts'])
})
