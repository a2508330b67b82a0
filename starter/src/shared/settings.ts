// The numbers and names that make this game what it is. Lengths are in metres, and y is up.
import type { WeaponOptions } from 'bitecs-rewind'

export const TICK_RATE = 60

/** The character's file in public/. Its hitboxes are in rig.json. */
export const CHARACTER_FILE = 'character.glb'
/** The names of three clips in that file. */
export const CLIPS = { idle: 'idle', run: 'run', jump: 'jump' }
/** The bones that bend when a player looks up or down, and each one's share of the angle. */
export const AIM_BONES = { chest: 0.4, head: 0.4 }

/** The level's file in public/. */
export const LEVEL_FILE = 'level.glb'
/** Where players start, as x, y and z. Each is put on the first floor below its point. */
export const SPAWN_POINTS = [
  [0, 1, 11],
  [1, 1, -13],
  [-12, 1, 4],
  [11, 1, 12],
  [-11, 1, 12],
  [13, 1, -7],
  [-12, 3, -12],
]
/** A player who falls below this height dies. */
export const LOWEST_Y = -50

export const FULL_HEALTH = 100
export const RESPAWN_MS = 3000
export const RIFLE: WeaponOptions = { damage: 20, range: 100, cooldownMs: 200, zones: { head: 2.5 } }
