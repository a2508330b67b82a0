import { addEntity } from 'bitecs'
import type { Game } from '../../demo/shooter/server.ts'
import { measure } from '../crowd/cost.ts'
import type { Feature } from '../crowd/town.ts'
import { printTable } from '../harness.ts'

const ROOMS = [16, 128]
const RIFLE = { damage: 25, range: 100, cooldownMs: 100 }
/** Each flies for two seconds unless it hits someone, so every player has about four in the air. */
const LAUNCHER = { ...RIFLE, range: 60, projectile: { speed: 30, untilImpact: true } }

const playersOf = ({ net }: Game): number[] => net.connections.flatMap(({ entity }) => entity ?? [])

const FEATURES: Record<string, Feature> = {
  None: {},
  'Every shot from a third-person camera': { cameraDistance: 3 },
  '`syncWeapons`, with three weapons each': {
    net: { syncWeapons: true },
    start(game) {
      for (const eid of playersOf(game)) game.rewind.equip(eid, [{ ...RIFLE, magazine: 1000 }, RIFLE, RIFLE])
    },
  },
  'Every shot a rocket, flown to its impact': {
    start(game) {
      for (const eid of playersOf(game)) game.rewind.equip(eid, LAUNCHER)
    },
    afterTick({ rewind, net, state }) {
      for (const result of rewind.results)
        if (result.projectiles.length > 0) net.launch(addEntity(rewind.world, state.Position), result)
    },
  },
  'Every player on a carrier of its own': {
    start(game) {
      for (const eid of playersOf(game)) {
        const carrier = addEntity(game.rewind.world, game.state.Position)
        for (const column of Object.values(game.state.Position)) column[carrier] = column[eid]
        game.net.replicate(carrier)
        game.net.attach(eid, carrier)
      }
    },
  },
  '`maxWatchMs: 5000`': { net: { maxWatchMs: 5000 } },
}

const columns: { us: number }[][] = []
for (const players of ROOMS)
  columns.push(await measure(Object.values(FEATURES).map((feature) => ({ players, props: 0, feature }))))
printTable('µs a tick, and as a multiple of a server with no feature', [
  ['Feature', ...ROOMS.map((players) => `${players} players`)],
  ...Object.keys(FEATURES).map((name, index) => [
    name,
    ...columns.map((costs) => `${Math.round(costs[index].us)} (${(costs[index].us / costs[0].us).toFixed(2)})`),
  ]),
])
