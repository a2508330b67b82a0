import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join } from 'node:path/posix'
import { expect, test } from 'vitest'

const page = readFileSync('docs/architecture.md', 'utf8')
const quotedIn = (text: string) => [...text.matchAll(/`([^`]+)`/g)].map(([, code]) => code)
const sources = readdirSync('src', { recursive: true, encoding: 'utf8' })
  .filter((file) => file.endsWith('.ts'))
  .map((file) => `src/${file.replaceAll('\\', '/')}`)

/** The files that a file imports, or only those of which it imports more than types. */
const importsOf = (file: string, withTypes = true) =>
  [...readFileSync(file, 'utf8').matchAll(/^(?:import|export) (type )?[^']*? from '(\.[^']+)'/gm)]
    .filter(([, isType]) => withTypes || !isType)
    .map(([, , path]) => join(dirname(file), path))

test('every file that the page on architecture names exists', () => {
  const files = quotedIn(page).filter((code) => code.endsWith('.ts') || code.startsWith('src/'))
  const folders = ['.', 'src', 'src/net/replication', 'src/net/server']
  expect(files).toContain('src/plugin.ts')
  expect(files.filter((file) => !folders.some((folder) => existsSync(join(folder, file))))).toEqual([])
})

test('imports point up its table of folders', () => {
  const rows = [...page.matchAll(/^\| (`src\/[^|]+)\|/gm)].map(([, cell]) => quotedIn(cell))
  const rowOf = (file: string) => rows.findIndex((row) => row.some((path) => `${file}/`.startsWith(`${path}/`)))
  const downward = sources
    .filter((file) => rowOf(file) >= 0)
    .flatMap((file) => importsOf(file).flatMap((other) => (rowOf(other) > rowOf(file) ? `${file} → ${other}` : [])))

  expect(sources.filter((file) => rowOf(file) < 0).sort()).toEqual(['src/core.ts', 'src/index.ts'])
  expect(downward).toEqual([])
})

test.each([
  ['src/net/', 'src/api/driver.ts'],
  ['src/debug/', 'src/api/reports.ts'],
])("%s reaches the plugin's insides only through %s", (folder, door) => {
  const insides = /^src\/(api|combat|components|query|systems|timing|room|options)\b/
  const reached = sources.filter((file) => file.startsWith(folder)).flatMap((file) => importsOf(file))
  expect([...new Set(reached.filter((file) => insides.test(file)))]).toEqual([door])
})

test("no files import each other's code in a circle", () => {
  const left = new Map(sources.map((file) => [file, importsOf(file, false)]))
  // Whatever imports nothing that is left is in no circle.
  for (let size = Infinity; left.size < size; ) {
    size = left.size
    for (const [file, imports] of left) if (!imports.some((other) => left.has(other))) left.delete(file)
  }
  expect([...left.keys()]).toEqual([])
})
