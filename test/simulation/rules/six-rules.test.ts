import { expect, test } from 'vitest'
import { judge } from './oracles.ts'
import { drawPlan } from './plan.ts'

// For a longer hunt: SEEDS=1000-2000 npm run test:simulation -- six-rules
const [first, last] = (process.env.SEEDS ?? '5-64').split('-').map(Number)
const seeds = Array.from({ length: (last ?? first) - first + 1 }, (_, index) => first + index)

test.each(seeds)('the six rules hold against the cheat of seed %i', async (seed) => {
  const { faults, log } = await judge(drawPlan(seed))
  expect(faults, JSON.stringify({ ...log.plan, lies: log.lies })).toEqual([])
})

const CHEAT = {
  ...drawPlan(1),
  link: { upMs: 20, downMs: 20, jitterMs: 0, loss: 0 },
  transport: 'websocket',
  beat: { everyMs: 500, forMs: 400 },
  lies: 'none',
  holds: 'burst',
  aims: { onBeat: 'player', offBeat: 'player' },
  camera: 'ahead',
  weapons: ['rifle'],
  fireSpeed: 0.9,
  inputSpeed: 1,
  deaths: 'never',
}

test.each([
  ['Time, credit', { rewind: { creditPerHitMs: 200 } }],
  ['Time, window', { rewind: { maxRewindMs: 900 } }],
  ['Reach, origin', { rewind: { originToleranceExtents: Infinity } }],
  ['Knowledge, sent', { net: { fog: undefined } }],
])('the oracles find "%s" in a server with %j', async (kind, changes) => {
  const { faults } = await judge(CHEAT, changes)
  expect(faults.map((fault) => fault.split(':')[0])).toContain(kind)
})

test('the same cheat lands hits on the default server, and breaks no rule', async () => {
  const { faults, log } = await judge(CHEAT)
  expect(log.counters.shots.hit).toBeGreaterThan(150)
  expect(faults).toEqual([])
})
