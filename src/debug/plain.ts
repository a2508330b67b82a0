/** A number that may not be finite. JSON has no such numbers, so they are spelt out, and `Number` reads them back. */
export type JsonNumber = number | 'NaN' | 'Infinity' | '-Infinity'

/** Three numbers that may not be finite. */
export type JsonVec3 = [x: JsonNumber, y: JsonNumber, z: JsonNumber]

/** A deep copy that `JSON.stringify` and `JSON.parse` leave as it is: no undefined, no −0, no Map, all numbers finite. */
export function toPlain<Value>(value: Value): Value {
  if (typeof value === 'number') return (Number.isFinite(value) ? value + 0 : String(value)) as Value
  if (typeof value !== 'object' || value === null) return value
  if (Array.isArray(value)) return value.map(toPlain) as Value
  const entries = value instanceof Map ? [...value] : Object.entries(value)
  return Object.fromEntries(
    entries.filter(([, item]) => item !== undefined).map(([key, item]) => [key, toPlain(item)]),
  ) as Value
}

/** A short decimal that rounds to the same float32 as `value`. Printed as a double, it would take 17 digits. */
export function shortFloat(value: number): number {
  const exact = Math.fround(value)
  let scale = 1e6
  for (let size = Math.abs(exact); size < 0.1 && scale < 1e18; size *= 10) scale *= 10
  for (let tries = 0; tries < 4; tries++, scale *= 10) {
    const short = Math.round(exact * scale) / scale
    if (Math.fround(short) === exact) return short
  }
  return exact
}

/** An item's index in a list, to which it is added if it is new. A report holds each rig once, and names it so. */
export const indexIn = <Item>(list: Item[], item: Item): number =>
  list.includes(item) ? list.indexOf(item) : list.push(item) - 1
