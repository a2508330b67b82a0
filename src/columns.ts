type Column = Float64Array | Float32Array | Int32Array | Uint32Array | Uint16Array | Uint8Array

/** A copy of `column` with the new length. Further entries are zero. */
export function resized<Kind extends Column>(column: Kind, length: number): Kind {
  const copy = new (column.constructor as new (length: number) => Kind)(length)
  copy.set(column)
  return copy
}

/** Replaces each typed array in `component` with a longer copy. */
export function growColumns(component: object, length: number): void {
  for (const [key, value] of Object.entries(component)) {
    if (ArrayBuffer.isView(value)) Reflect.set(component, key, resized(value as Column, length))
  }
}

/** Zeroes one entry of each typed array in `component`. */
export function clearRow(component: object, index: number): void {
  for (const value of Object.values(component)) if (ArrayBuffer.isView(value)) (value as Column)[index] = 0
}
