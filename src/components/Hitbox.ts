/** How each tracked entity can be hit, by entity id. The arrays are replaced as the game grows, so do not keep one. */
export interface Hitbox {
  /** The rig that it wears, as `defineRig` returned it; 0 if it is not tracked. */
  rig: Uint16Array
  /** The layers that it is on, one bit each. The game may write this. */
  layers: Uint32Array
  /** 1 if it blocks sight, as a door does. */
  cover: Uint8Array
  /** 1 while a shield or a dodge protects it. The game writes this, and each tick records it. */
  invulnerable: Uint8Array
  /** 1 from `kill` until `respawn`. */
  dead: Uint8Array
}

/** An empty `Hitbox` component. */
export const createHitbox = (): Hitbox => ({
  rig: new Uint16Array(0),
  layers: new Uint32Array(0),
  cover: new Uint8Array(0),
  invulnerable: new Uint8Array(0),
  dead: new Uint8Array(0),
})
