// The brawl is the shooter with what real games add: lives, rounds, magazines, a dash and pillars. This file is what
// its server and its clients agree on.
import { createWalls, type WeaponOptions } from 'bitecs-rewind'
import { defineProtocol, type InputOf } from 'bitecs-rewind/net'
import { Box3, Vector3 } from 'three'
import * as shooter from '../../shooter/rules.ts'

export const protocol = defineProtocol({
  name: 'brawl',
  components: {
    ...shooter.protocol.components,
    Life: [
      // No two lives of a match have the same number.
      { fields: ['number', 'isDead'], blend: 'step' },
      { fields: ['dashTicks'], blend: 'step', to: 'owner' },
    ],
  },
  input: { ...shooter.protocol.input, dash: { min: 0, max: 1 } },
})

export type Controls = InputOf<typeof protocol>

export type State = shooter.State & { Life: Record<'number' | 'isDead' | 'dashTicks', Float64Array> }

/** What a player tells the server. */
export type Command = { select: number } | { reload: true }

/** What sets one player apart from the next. */
export interface Style {
  /** Whether it aims from a camera behind its shoulder, and not from its eye. */
  isThirdPerson: boolean
  /** Whether it fires through `createShooter`, and not straight through its client. */
  predictsHits: boolean
  /** Whether it gets a new entity after each death. */
  changesBody: boolean
}

export const WEAPONS: WeaponOptions[] = [
  { damage: 8, range: 100, cooldownMs: 100, zones: { head: 2 }, magazine: 15, reloadMs: 1200 },
  { damage: 20, range: 100, cooldownMs: 300, zones: { head: 2 }, magazine: 4, reloadMs: 800 },
]

const PILLAR_SIZE = new Vector3(1, 3, 1)
/** Eight pillars stand just inside the ring, so that a camera often sees past one that the body does not. */
export const PILLARS = Array.from({ length: 8 }, (_, index) =>
  new Box3().setFromCenterAndSize(new Vector3().setFromCylindricalCoords(10, (index * Math.PI) / 4, 1.5), PILLAR_SIZE),
)
export const { occluder } = createWalls(
  PILLARS.map((box) => ({
    center: box.getCenter(new Vector3()).toArray(),
    halfExtents: PILLAR_SIZE.clone().divideScalar(2).toArray(),
  })),
)

/** A dash adds three times the running speed for ten ticks, which is 2.8 m at 64 ticks a second. */
const DASH = { ticks: 10, speed: 3 }

/** Makes the components of one world. */
export function createState(): State {
  const column = (): Float64Array => new Float64Array(shooter.MAX_PLAYERS + 1)
  return { ...shooter.createState(), Life: { number: column(), isDead: column(), dashTicks: column() } }
}

/** Applies one tick of controls. The dead lie still. */
export function move(state: State, eid: number, controls: Controls, tickMs: number): void {
  const { isDead, dashTicks } = state.Life
  if (isDead[eid] === 1) return
  shooter.move(state, eid, controls, tickMs)
  if (controls.dash === 1) dashTicks[eid] = DASH.ticks
  if (dashTicks[eid] === 0) return
  dashTicks[eid]--
  shooter.slide(state, eid, DASH.speed * controls.strafe, tickMs)
}
