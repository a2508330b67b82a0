/** The state of each entity's weapon, by entity id. The arrays are replaced as the game grows, so do not keep one. */
export interface Weapon {
  /** Which of its weapons is in hand, from 0. */
  held: Uint8Array
  /** Rounds left in that weapon's magazine; Infinity if there is no magazine. The game may write this. */
  ammo: Float64Array
  /** When that weapon's last reload ends. */
  reloadedAt: Float64Array
  /** When the next shot is due, with any weapon. */
  readyAt: Float64Array
}

/** A `Weapon` component with room for `length` entities. */
export const createWeapon = (length = 0): Weapon => ({
  held: new Uint8Array(length),
  ammo: new Float64Array(length),
  reloadedAt: new Float64Array(length),
  readyAt: new Float64Array(length),
})
