import type { Aim } from 'bitecs-rewind'
import { Vector3 } from 'three'
import { aimAt, isClear } from '../../demo/match/aim.ts'
import { figureOf } from '../../demo/match/figure.ts'
import type { Screen } from '../../demo/shooter/bot.ts'
import type { Random } from '../../demo/shooter/random.ts'
import { eyeOf } from '../../demo/shooter/rules.ts'

/** A ray to any point of the target's head as three.js draws it, unless something is in the way. */
export function aimAtDrawnHead({ state, self, others, target }: Screen, random: Random): Aim | undefined {
  const figures = others.map((eid) => figureOf(state, eid))
  const figure = figures[others.indexOf(target)]
  const ray = aimAt(figure, 'head', new Vector3(...eyeOf(state, self)), random)
  if (!isClear(ray, figure, 'head', { figures, walls: [] })) return undefined
  return { origin: ray.origin.toArray(), direction: ray.direction.toArray() }
}
