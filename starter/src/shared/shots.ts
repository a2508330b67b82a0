import type { ShotResult } from 'bitecs-rewind'
import { Vector3 } from 'three'
import { RIFLE } from './settings.ts'

type Shot = Pick<ShotResult, 'origin' | 'directions' | 'hits' | 'walls'>

/** Where a bullet stopped: in a player, in a wall, or at the end of its range. */
export function endOf({ origin, directions, hits, walls }: Shot): Vector3 {
  const stop = hits.at(0) ?? walls.at(0)
  if (stop) return new Vector3(...stop.point)
  return new Vector3(...origin).addScaledVector(new Vector3(...directions[0]), RIFLE.range)
}
