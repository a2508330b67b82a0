import { expect } from 'vitest'
import { browserTest } from '../browser-test.ts'
import { inNamespace } from '../namespace.ts'

browserTest('in Chromium, the four colours show through a wall, as thick as asked', async () => {
  const { thin, thick } = await inNamespace(new URL('./lines-scene.ts', import.meta.url))
  expect(Object.keys(thin).sort()).toEqual(['202020', '2f7bff', 'ff2f2f', 'ffe600', 'ffffff'])
  expect(thick.ffe600 / thin.ffe600).toBeCloseTo(3, 0)
})
