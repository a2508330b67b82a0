// The game's fixed walls are a function, which JSON cannot hold. A report holds that function's answers.

import type { Occluder, Wall } from '../api/reports.ts'
import type { Vec3 } from '../geometry/vector.ts'
import type { FoundWall, WallAnswer } from './format/evidence.ts'

/** Names a ray exactly, and then rounded, so that an engine whose sine differs in the last digit finds it too. */
function namesOf(origin: Readonly<Vec3>, direction: Readonly<Vec3>): string[] {
  const numbers = [...origin, ...direction]
  return [numbers.join(), `about ${numbers.map((value) => Math.round(value * 1e6)).join()}`]
}

/** Adds an occluder's answer to `walls`, unless the same question is there already. */
export function noteWall(
  walls: Map<string, WallAnswer>,
  [origin, direction, range]: Parameters<Occluder>,
  answer: ReturnType<Occluder>,
): void {
  const asked: WallAnswer = { origin: [...origin], direction: [...direction], range }
  const wall: Partial<Wall> = typeof answer === 'number' ? { distance: answer } : (answer ?? {})
  const found = { ...storeWall(wall), adjoining: wall.adjoining?.map(storeWall) }
  walls.set(JSON.stringify(asked), Number(found.distance) < range ? { ...asked, ...found } : asked)
}

const storeWall = ({ distance, thickness, material, normal }: Partial<Wall>): FoundWall => ({
  distance: Number(distance ?? Infinity),
  thickness: thickness === undefined ? undefined : Number(thickness),
  material: typeof material === 'string' ? material : undefined,
  normal: normal && ([...normal] as Vec3),
})

const restoreWall = ({ distance, thickness, material = '', normal }: FoundWall): Wall => ({
  distance: Number(distance),
  thickness: Number(thickness),
  material,
  normal,
})

/** An occluder that repeats a report's answers, and asks `otherwise` about any ray that they do not settle. */
export function recallWalls(walls: WallAnswer[], otherwise: Occluder): Occluder {
  const byRay = new Map<string, WallAnswer>()
  for (const wall of walls) {
    // The answer that looked furthest settles all the others along its ray.
    for (const name of namesOf(wall.origin, wall.direction))
      if (!(Number(byRay.get(name)?.range) > Number(wall.range))) byRay.set(name, wall)
  }
  return (origin, direction, range) => {
    const [exact, rounded] = namesOf(origin, direction)
    const wall = byRay.get(exact) ?? byRay.get(rounded)
    if (wall?.distance !== undefined) return { ...restoreWall(wall), adjoining: wall.adjoining?.map(restoreWall) }
    return Number(wall?.range) >= range * (1 - 1e-6) ? null : otherwise(origin, direction, range)
  }
}
