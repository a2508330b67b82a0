import { expect, test } from 'vitest'
import { filesKeptBy } from '../net/bundle.ts'

const geometry = /src\/(shooter|query|combat|geometry|rig|systems)\/(?!vector)/

test('a page that predicts its movement and shows events downloads no geometry', async () => {
  const files = await filesKeptBy('createNetClient')
  expect(files.filter((file) => /client\/prediction|client\/event-receiver/.test(file))).toHaveLength(2)
  expect(files.filter((file) => geometry.test(file) || /server\/event-sender/.test(file))).toEqual([])
})

test("one that makes a shooter gets the server's geometry, but not its driver or its checks", async () => {
  const files = await filesKeptBy('createShooter', 'src/shooter/index.ts')
  expect(files.filter((file) => /query\/narrow|combat\/verdict/.test(file))).toHaveLength(2)
  expect(
    files.filter((file) => /src\/(net\/server\/|plugin|api\/create|systems\/(RewindQuery|Hitscan))/.test(file)),
  ).toEqual([])
})
