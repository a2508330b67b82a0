import { expect } from 'vitest'
import { browserTest } from '../browser-test.ts'
import { inNamespace } from '../namespace.ts'

browserTest(
  'in Chromium, one player of the networked example walks off, and the other shoots and sees the hits confirmed',
  async () => {
    const { score, errors } = await inNamespace(new URL('./example-scene.ts', import.meta.url))
    expect(errors).toEqual([])
    expect(score).toMatch(/^2 playing\. Hits shown: [3-9], confirmed: [3-9]/)
  },
  240_000,
)
