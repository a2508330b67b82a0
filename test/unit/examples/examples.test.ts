import { expect, onTestFinished, test, vi } from 'vitest'

/** The lines that an example prints. */
async function run(load: () => Promise<unknown>) {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {})
  await load()
  const lines = log.mock.calls.map((words) => words.join(' '))
  log.mockRestore()
  return lines
}

test('a 2D ship is hit where it was seen, and not where it is', async () => {
  expect(await run(() => import('../../../examples/2d.ts'))).toEqual(['hit cockpit at x = 394 for 30', 'miss'])
})

test('a game on bitecs 0.3 gets a rewound headshot, and cannot hit what it has removed', async () => {
  vi.resetModules()
  vi.doMock('bitecs', () => import('bitecs-0.3'))
  onTestFinished(() => vi.doUnmock('bitecs'))
  expect(await run(() => import('../../../examples/bitecs-0.3.ts'))).toEqual(['hit head for 100', 'miss'])
})
