import * as v from 'valibot'

const point = v.strictTuple([v.number(), v.number(), v.number()])

/** A verdict as it travels: shot, status, reason, and for each hit the entity, its life, zone, damage, bone and point. */
export const wireVerdict = v.tuple([
  v.number(),
  v.picklist(['hit', 'miss', 'rejected']),
  v.string(),
  v.array(v.tuple([v.number(), v.number(), v.string(), v.number(), v.string(), point])),
])

/** What `wireVerdict` accepts. */
export type WireVerdict = v.InferOutput<typeof wireVerdict>
