import { expect, test } from 'vitest'
import { judge } from '../../simulation/rules/oracles.ts'
import { drawPlan } from '../../simulation/rules/plan.ts'

test.each([1, 2, 3, 4])('the six rules hold against the cheat of seed %i', async (seed) => {
  const { faults, log } = await judge(drawPlan(seed))
  expect(faults, JSON.stringify({ ...log.plan, lies: log.lies })).toEqual([])
})
