import * as v from 'valibot'
import type { Scenario } from './calls.ts'

/** A switch that lists rooms, such as "64,8x16": one room of 64, and then eight of 16. */
export const scenarios = v.pipe(
  v.string(),
  v.regex(/^(([1-9]\d*x)?[1-9]\d*(,|$))+$/, 'List rooms like this: 16,64,8x16'),
  v.transform((list) =>
    list.split(',').map((item): Scenario => {
      const [players, rooms = 1] = item.split('x').map(Number).reverse()
      return { rooms, players }
    }),
  ),
)

/** A scenario in words. */
export const nameOf = ({ rooms, players }: Scenario): string =>
  rooms === 1 ? `One room of ${players}` : `${rooms} rooms of ${players}`
