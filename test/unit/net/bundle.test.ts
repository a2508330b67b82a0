import { expect, test } from 'vitest'
import { filesKeptBy } from './bundle.ts'

test("a page that makes a client gets none of the server's code, nor the simulated link", async () => {
  const files = await filesKeptBy('createNetClient')
  expect(files.filter((file) => file.endsWith('src/net/client/client.ts'))).toHaveLength(1)
  expect(files.filter((file) => /src\/(net\/(server\/|simulated)|plugin|query|combat)/.test(file))).toEqual([])
})
