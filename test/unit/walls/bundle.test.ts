import { expect, test } from 'vitest'
import { filesKeptBy } from '../net/bundle.ts'

test('a page that makes walls gets nothing of the history, nor the fog', async () => {
  const files = await filesKeptBy('createWalls', 'src/index.ts')
  expect(files.filter((file) => file.endsWith('src/walls/walls.ts'))).toHaveLength(1)
  expect(files.filter((file) => /src\/(components|query|systems|api|plugin|room|net|fog)/.test(file))).toEqual([])
}, 60_000)
