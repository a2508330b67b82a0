import { execFile } from 'node:child_process'
import { promisify } from 'node:util'
import { expect, test } from 'vitest'
import { parseOptions } from '../../../demo/match/options.ts'

const parse = (line) => parseOptions(line.split(' '))
const run = (line) =>
  promisify(execFile)(process.execPath, ['--import', 'tsx', 'demo/match/main.ts', ...line.split(' ')])

test('the nine links are the default', () => {
  const names = parseOptions([]).links.map(({ name }) => name)
  expect(names).toEqual(['lan', 'broadband', 'wifi', 'asymmetric', 'mobile', 'far', 'scans', 'hitches', 'stream'])
})

test.each(['up=120,down=20,jitter=0.5,loss=0.02,view=50', 'view=50ms, loss=2%, down = 20, up=120, jitter=.5'])(
  'the link %s is read',
  (name) => {
    const conditions = { upMs: 120, downMs: 20, jitterMs: 0.5, loss: 0.02 }
    expect(parseOptions(['--link', name]).links).toMatchObject([{ name, conditions, viewDelayMs: 50 }])
  },
)

test.each([
  ['--link uo=5', '--link does not understand "uo=5"'],
  ['--link up=5,up=6', '--link gives up twice'],
  ['--link up=', 'up in --link is ""'],
  ['--link down=-1', 'down in --link is "-1"'],
  ['--link loss=2', 'such as 0.02 or 2%'],
  ['--link', 'argument missing'],
  ['--players 1', 'from 2 to 256'],
  ['--players -4', '--players'],
  ['--seed 1.5', '--seed is "1.5"'],
  ['--transport tcp', 'must be one of simulated, geckos, websocket'],
  ['--cover --jump', 'give one of them'],
  ['--cheats --transport geckos', 'leave out --transport'],
  ['--jsno', "Unknown option '--jsno'"],
  ['wifi', "Unexpected argument 'wifi'"],
])('%s is refused in one sentence', (line, words) => {
  expect(() => parse(line)).toThrow(words)
  expect(() => parse(line)).toThrow(/^(?!.*\. )[^\n]+\.$/)
})

test('--json prints the rows and nothing else', async () => {
  const { stdout, stderr } = await run('--json --link lan --players 4 --shots 20')
  const number = expect.any(Number)
  const row = (rule) => ({ link: 'lan', rule, shots: number, confirmed: number, falseHits: number })
  expect(JSON.parse(stdout)).toMatchObject({ rows: ['off', 'half-rtt', 'ping', 'echo'].map(row) })
  expect(stderr).toBe('')
})

test('a link that no client can join ends the command with one sentence', async () => {
  await expect(run('--json --link loss=0.9999 --players 2')).rejects.toMatchObject({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^match: [^\n]+\.\n$/),
  })
})
