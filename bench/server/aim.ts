import type { Aim } from 'bitecs-rewind'
import { Vector3 } from 'three'
import { aimAt, isClear } from '../../demo/match/aim.ts'
import { figureOf } from '../../demo/match/figure.ts'
import type { Screen } from '../../demo/shooter/bot.ts'
import type { Random } from '../../demo/shooter/random.ts'
import { eyeOf } from '../../demo/shooter/rules.ts'

/** In a crowd most heads are hidden, and looking for one that is not would take the bots' whole core. */
const REST_MS = 8
let restUntilMs = 0

/** A ray to any point of the target's head as three.js draws it, unless something is in the way. */
export function aimAtDrawnHead({ state, self, others, target }: Screen, random: Random): Aim | undefined {
  if (performance.now() < restUntilMs) return undefined
  const figures = others.map((eid) => figureOf(state, eid))
  const figure = figures[others.indexOf(target)]
  const ray = aimAt(figure, 'head', new Vector3(...eyeOf(state, self)), random)
  if (isClear(ray, figure, 'head', { figures, walls: [] }))
    return { origin: ray.origin.toArray(), direction: ray.direction.toArray() }
  restUntilMs = performance.now() + REST_MS
  return undefined
}
