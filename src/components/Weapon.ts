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
  /** @internal When the next hit may count. */
  landsAt: Float64Array
  /** @internal When it last respawned; −Infinity in its first life. */
  respawnedAt: Float64Array
  /** @internal `readyAt` for the shots of its last life that were still on their way then. */
  dyingReadyAt: Float64Array
  /** Shots that wait for this tick. */
  queued: Uint32Array
  /** Differs for each holder of this entity id, so that none inherits a queued shot; 0 if unarmed. */
  holder: Uint32Array
}

/** A `Weapon` component with room for `length` entities. */
export const createWeapon = (length = 0): Weapon => ({
  held: new Uint8Array(length),
  ammo: new Float64Array(length),
  reloadedAt: new Float64Array(length),
  readyAt: new Float64Array(length),
  landsAt: new Float64Array(length),
  respawnedAt: new Float64Array(length),
  dyingReadyAt: new Float64Array(length),
  queued: new Uint32Array(length),
  holder: new Uint32Array(length),
})
