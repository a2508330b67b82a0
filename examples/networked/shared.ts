import { humanoid, poseFrom2D } from 'bitecs-rewind'
import { defineProtocol, type InputOf } from 'bitecs-rewind/net'

export const Position = { x: new Float32Array(1000), y: new Float32Array(1000) }
export const components = { Position }
export const protocol = defineProtocol({
  name: 'duel',
  components: { Position: [{ fields: ['x', 'y'], blend: 'position', precision: 0.001 }] },
  input: { x: { min: -1, max: 1 }, y: { min: -1, max: 1 } },
})
export const rig = humanoid({ height: 1.8, origin: 'center' })
export const write = poseFrom2D(Position)
export const weapons = { damage: 25, range: 50, cooldownMs: 200, zones: { head: 4 } }
export function move(eid: number, input: InputOf<typeof protocol>): void {
  for (const axis of ['x', 'y'] as const) Position[axis][eid] += input[axis] * 0.1
}
