import { expect, test } from 'vitest'
import { watchFades } from '../../../bench/posing/fades.ts'

test.each([
  [20, 0],
  [20, 0.1],
  [60, 0],
  [60, 0.2],
])(
  "at %d Hz and a loss of %d, the drawn head follows the server's through every fade (seed 4)",
  async (tickRate, loss) => {
    const { served, drawn, gapMillimetres } = await watchFades({ tickRate, loss, seconds: 20, seed: 4 })
    expect(drawn).toBeGreaterThan(2)
    expect(drawn).toBeLessThanOrEqual(served)
    expect(gapMillimetres).toBeLessThan(2)
  },
)
