// Two banks with a pit between them, as one triangle mesh. Rapier, the server's bullets and the page all use it.

/** Each block stands on the floor of the pit. Its corners are x, z and the height of its top, clockwise from above. */
// biome-ignore format: one block a line
const BLOCKS = [
  [[-24, -12, 0], [-8, -12, 0], [-8, 12, 0], [-24, 12, 0]], // the west bank
  [[8, -12, 0], [24, -12, 0], [24, 12, 0], [8, 12, 0]], // the east bank
  [[-22, 3, 3], [-12, 9, 3], [-12.5, 10, 3], [-22.5, 4, 3]], // a slanted wall
  [[-20, -11, 2], [-12, -11, 0], [-12, -7, 0], [-20, -7, 2]], // a ramp
  [[14, 2, 1.2], [16, 2, 1.2], [16, 6, 1.2], [14, 6, 1.2]], // a crate
]

/** A player who falls below this is sent back to the start. */
export const PIT_Y = -6

// A block's vertices are its top corners at 0, 2, 4 and 6, each followed by the corner below it.
const TOP = [0, 4, 2, 0, 6, 4]
const SIDES = [0, 2, 4, 6].flatMap((top) => [top, (top + 2) % 8, top + 1, (top + 2) % 8, (top + 3) % 8, top + 1])

export const level = {
  positions: new Float32Array(BLOCKS.flat().flatMap(([x, z, y]) => [x, y, z, x, PIT_Y, z])),
  indices: new Uint32Array(BLOCKS.flatMap((_, block) => [...TOP, ...SIDES].map((vertex) => 8 * block + vertex))),
}
