// The parts of a patch that no shadow has covered yet. Each is a convex polygon in the patch's own u and v.

interface Piece {
  /** Pairs of u and v. Numbers past `length` are spare. */
  readonly corners: number[]
  length: number
  area: number
}

/** What is left of a patch. */
export interface Pieces {
  /** The one that is being cut. */
  open: Piece
  /** The others. Objects past `count` are spare. */
  readonly waiting: Piece[]
  count: number
}

const createPiece = (): Piece => ({ corners: [0.5], length: 0, area: NaN })

/** Pieces yet to be started. */
export const createPieces = (): Pieces => ({ open: createPiece(), waiting: [], count: 0 })

/** Starts again with the whole of an outline, which is now open. */
export function startPieces(pieces: Pieces, outline: Float64Array): void {
  const { open } = pieces
  for (let at = 0; at < outline.length; at++) open.corners[at] = outline[at]
  open.length = outline.length
  pieces.count = 0
}

/** Drops the open piece, and opens the largest of the others. False if there is none. */
export function openLargest(pieces: Pieces): boolean {
  const { waiting, open } = pieces
  if (pieces.count === 0) return false
  const last = --pieces.count
  let largest = last
  for (let index = 0; index < last; index++) if (waiting[index].area > waiting[largest].area) largest = index
  pieces.open = waiting[largest]
  waiting[largest] = waiting[last]
  waiting[last] = open
  return true
}

/** Multiplying by this scatters 32-bit numbers. It is the golden ratio's share of 2^32. */
const SCATTER = 0x9e3779b9 | 0

/**
 * Writes a point inside the open piece, which differs with `seed`. The very middle would not do: on a wall of equal
 * tiles it falls exactly on the joints, where rounding leaves cracks.
 */
export function pickPoint(out: { u: number; v: number }, { open: { corners, length } }: Pieces, seed: number): void {
  let u = 0
  let v = 0
  let total = 0
  for (let at = 0, bits = seed; at < length; at += 2) {
    bits = Math.imul(bits + 1, SCATTER)
    const weight = (1 + (bits >>> 20)) ** 2
    u += weight * corners[at]
    v += weight * corners[at + 1]
    total += weight
  }
  out.u = u / total
  out.v = v / total
}

let spare = /* @__PURE__ */ createPiece()

/**
 * Cuts from the open piece the part where `a + b × u + c × v` is below 0, and leaves that part waiting. `lines` holds a, b
 * and c from the index `at` on.
 */
export function cutOff(pieces: Pieces, lines: Float64Array, at: number): void {
  const { open, waiting } = pieces
  const { corners, length } = open
  const a = lines[at]
  const b = lines[at + 1]
  const c = lines[at + 2]
  let kept = 0
  while (kept < length && a + b * corners[kept] + c * corners[kept + 1] >= 0) kept += 2
  if (kept === length) return

  waiting[pieces.count] ??= createPiece()
  const outside = waiting[pieces.count++]
  const inside = spare
  outside.length = inside.length = 0
  let lastU = corners[length - 2]
  let lastV = corners[length - 1]
  let lastDepth = a + b * lastU + c * lastV
  for (let corner = 0; corner < length; corner += 2) {
    const u = corners[corner]
    const v = corners[corner + 1]
    const depth = a + b * u + c * v
    if (depth >= 0 !== lastDepth >= 0) {
      const share = depth / (depth - lastDepth)
      addCorner(outside, u + share * (lastU - u), v + share * (lastV - v))
      addCorner(inside, u + share * (lastU - u), v + share * (lastV - v))
    }
    addCorner(depth >= 0 ? inside : outside, u, v)
    lastU = u
    lastV = v
    lastDepth = depth
  }
  measureArea(outside)
  pieces.open = inside
  spare = open
}

function addCorner(piece: Piece, u: number, v: number): void {
  piece.corners[piece.length++] = u
  piece.corners[piece.length++] = v
}

function measureArea(piece: Piece): void {
  const { corners, length } = piece
  let twice = 0
  for (let at = 0, last = length - 2; at < length; last = at, at += 2)
    twice += corners[last] * corners[at + 1] - corners[at] * corners[last + 1]
  piece.area = twice / 2
}
