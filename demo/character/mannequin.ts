// What the server and the client must agree on.
import type { Rig } from 'bitecs-rewind'
import fitted from './rig.json' with { type: 'json' }

/** The mannequin's hitboxes. `npx tsx demo/character/fit.ts` fits them again. */
export const rig = fitted as Rig

/** Clip numbers. */
export const CLIP = { idle: 0, walk: 1, run: 2, jump: 3, fall: 4, land: 5, roll: 6 } as const

/** Clip names, by number. */
export const clips = Object.keys(CLIP)

/** How aiming up or down is shared along the spine. */
export const aim = { chest: 0.25, upperChest: 0.35, head: 0.4 }
