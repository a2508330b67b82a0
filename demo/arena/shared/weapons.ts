import type { WeaponOptions } from 'bitecs-rewind'
import type { PredictedShot } from 'bitecs-rewind/shooter'
import { Vector3 } from 'three'

/** What a fighter starts each life with. */
export const FULL_HEALTH = 100

/** One bit for each kind of thing that can be hit. */
export const LAYER = { player: 1, bot: 2, machine: 4 }

/** The door and the lift are on neither layer, so they stop a shot as a wall does. */
const layers = LAYER.player | LAYER.bot

/** One ray. */
export const RIFLE: WeaponOptions = {
  name: 'Rifle',
  damage: 12,
  range: 60,
  cooldownMs: 200,
  magazine: 20,
  reloadMs: 1200,
  zones: { head: 2 },
  layers,
}

/** A cone of pellets, in a pattern that the client can work out too. */
export const SHOTGUN: WeaponOptions = {
  name: 'Shotgun',
  damage: 9,
  range: 60,
  cooldownMs: 800,
  magazine: 5,
  reloadMs: 1800,
  zones: { head: 1.5 },
  pellets: 10,
  spreadDegrees: 3.5,
  pattern: 'shared',
  falloff: { from: 6, to: 20, keep: 0.4 },
  layers,
}

/** The library flies its rockets until they hit something. `damage` is what a direct hit adds to the blast. */
export const LAUNCHER: WeaponOptions = {
  name: 'Rockets',
  damage: 30,
  range: 45,
  cooldownMs: 900,
  magazine: 3,
  reloadMs: 2200,
  projectile: { speed: 22, untilImpact: true },
  layers,
}

/** A rocket's blast does this damage at its centre, and none at its radius. */
export const BLAST = { damage: 70, radius: 3.5 }

/** What each player starts a life with. */
export const KIT = [RIFLE, SHOTGUN]

/** Every weapon, in the order in which a player comes to hold them. */
export const WEAPONS = [...KIT, LAUNCHER]

/** Where each pellet of a shot ended, for its tracer. */
export const endsOf = ({ weapon, origin, directions, hits, walls }: Omit<PredictedShot, 'shot'>): Vector3[] =>
  directions.map((direction, pellet) => {
    const { distance = WEAPONS[weapon].range } = [...hits, ...walls].find((each) => each.pellet === pellet) ?? {}
    return new Vector3(...origin).addScaledVector(new Vector3(...direction), distance)
  })
