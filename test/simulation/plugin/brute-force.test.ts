import { expect, test } from 'vitest'
import { createCrowd, type Setting } from '../../unit/plugin/oracle/crowd.ts'
import { probeCatchUp } from '../../unit/plugin/oracle/flight.ts'
import { probes, randomScene } from '../../unit/plugin/oracle/probes.ts'
import { createVolley } from '../../unit/plugin/oracle/volley.ts'

const TICKS = 100

const settings: Setting[] = [
  { seed: 1, entities: 3, unit: 1, up: 'y', pace: 'steady', churn: 0.01 },
  { seed: 2, entities: 16, unit: 100, up: 'z', pace: 'uneven', churn: 0.01 },
  { seed: 3, entities: 16, unit: 0.001, up: 'x', pace: 'too fast', churn: 0.003 },
  { seed: 4, entities: 40, unit: 1, up: 'y', pace: 'uneven', churn: 0.04 },
  { seed: 5, entities: 64, unit: 39.37, up: 'z', pace: 'steady', churn: 0.005, walled: true },
  { seed: 6, entities: 64, unit: 1, up: 'x', pace: 'uneven', churn: 0, startMs: 30 * 86_400_000 },
  { seed: 7, entities: 130, unit: 10_000, up: 'y', pace: 'too fast', churn: 0.002 },
  { seed: 8, entities: 300, unit: 0.01, up: 'z', pace: 'uneven', churn: 0.005 },
]

/** Set SEED to try the same settings with other dice. */
const seedOffset = Number(process.env.SEED ?? 0)

test.each(settings.map((setting) => ({ ...setting, seed: setting.seed + seedOffset })))(
  'seed $seed: all queries and shots equal brute force, for $entities entities, $unit units a metre, $up up, $pace ticks',
  (setting) => {
    const crowd = createCrowd(setting)
    const volley = createVolley(crowd)
    const outcomes: Record<string, boolean[]> = {}
    const note = (name: string, ...hits: boolean[]) => {
      outcomes[name] = [...(outcomes[name] ?? []), ...hits]
    }

    crowd.upset()
    for (let tick = 0; tick < TICKS; tick++) {
      crowd.record()
      const scenes = [randomScene(crowd), randomScene(crowd)]
      note('shot', ...volley(scenes))
      note('catchUp', probeCatchUp(crowd, scenes[0]))
      // What is removed or respawned is out of reach at once, not from the next record.
      crowd.upset()
      if (crowd.ledger.subjects.length === 0) continue
      for (const scene of [randomScene(crowd), randomScene(crowd)]) {
        for (const [name, probe] of Object.entries(probes)) note(name, probe(crowd, scene), probe(crowd, scene))
      }
    }

    expect(Object.keys(outcomes)).toHaveLength(7)
    for (const [name, hits] of Object.entries(outcomes)) {
      expect(hits.filter(Boolean).length / hits.length, `the share of ${name} that hit`).toBeGreaterThan(0.2)
    }
  },
)
