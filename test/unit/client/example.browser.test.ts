import { readFileSync } from 'node:fs'
import { expect, test } from 'vitest'
import { browserTest } from '../../browser/browser-test.ts'
import { inNamespace } from '../../browser/namespace.ts'

test("the networked example's server, client and what they share are under 60 lines", () => {
  const texts = ['shared', 'server', 'client'].map((name) => readFileSync(`examples/networked/${name}.ts`, 'utf8'))
  expect(texts.join('').trimEnd().split('\n').length).toBeLessThan(60)
})

browserTest(
  'in Chromium, one player of the networked example walks off, and the other shoots and sees the hits confirmed',
  async () => {
    const { score, errors } = await inNamespace(new URL('./example-scene.ts', import.meta.url))
    expect(errors).toEqual([])
    expect(score).toMatch(/^2 playing\. Hits shown: [3-9], confirmed: [3-9]/)
  },
  240_000,
)
