import * as v from 'valibot'

const point = v.strictTuple([v.number(), v.number(), v.number()])

const hit = v.tuple([v.number(), v.number(), v.string(), v.number(), v.string(), point])

/** A hit as it travels: the entity, its life, the zone, the damage, the bone and the point. */
export type WireHit = v.InferOutput<typeof hit>

/** A verdict as it travels: the shot, its status, the reason and the hits. */
export const wireVerdict = v.tuple([v.number(), v.picklist(['hit', 'miss', 'rejected']), v.string(), v.array(hit)])

/** What `wireVerdict` accepts. */
export type WireVerdict = v.InferOutput<typeof wireVerdict>
