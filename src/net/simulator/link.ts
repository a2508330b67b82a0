import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'
import * as v from 'valibot'
import { between, check, fields, nonNegative, whole } from '../../check.ts'

/** The conditions that a link starts with, and the seed of its luck (default 1). */
export type LinkOptions = Partial<LinkConditions> & { seed?: number }

/** `up` is from client to server. */
export type LinkDirection = 'up' | 'down'

/** Decides when, and whether, the datagrams of one client arrive. It carries nothing and reads no clock. */
export interface Link {
  readonly conditions: Readonly<LinkConditions>
  /** Changes the named conditions for every datagram sent from now on. */
  set(changes: Partial<LinkConditions>): void
  /** The fate of the next datagram: one delay for each copy that arrives, so none if it is lost. Stalls need `nowMs`. */
  delaysMs(direction: LinkDirection, nowMs?: number): number[]
}

const conditionFields = {
  /** The least delay from client to server. Default 0. */
  upMs: v.optional(nonNegative, 0),
  /** The least delay from server to client. Default 0. */
  downMs: v.optional(nonNegative, 0),
  /** The mean of a further, exponential delay, drawn anew for each datagram, so it reorders too. Default 0. */
  jitterMs: v.optional(nonNegative, 0),
  /** The share of datagrams lost, from 0 to 1. Default 0. */
  loss: v.optional(between(0, 1), 0),
  /** How many datagrams are lost in a row, on average. Default 2. */
  burstLength: v.optional(between(1, 1000), 2),
  /** The share of datagrams that arrive twice. Default 0. */
  duplicate: v.optional(between(0, 1), 0),
  /** The share of datagrams held back by `reorderMs`, for later ones to overtake. Default 0. */
  reorder: v.optional(between(0, 1), 0),
  /** How long a reordered datagram is held back. Default 50. */
  reorderMs: v.optional(nonNegative, 50),
  /** The mean length of a stall, such as a Wi-Fi scan, in which both directions hold all that is sent. Default 0. */
  stallMs: v.optional(nonNegative, 0),
  /** The mean time from one stall to the next. Both times vary by half, either way. Default 3,500. */
  stallEveryMs: v.optional(between(1, 1e9), 3500),
}

/** How a link treats datagrams. All but the two delays apply to each direction separately. */
export interface LinkConditions extends v.InferOutput<v.ObjectSchema<typeof conditionFields, undefined>> {}
const conditionsSchema = fields(conditionFields)
const optionsSchema = fields({ ...conditionFields, seed: v.optional(whole(0, 2 ** 32 - 1), 1) })

/** Makes the model of one client's link. The same seed gives the same fates; give each client a seed of its own. */
export function createLink(options: LinkOptions = {}): Link {
  const { seed, ...conditions } = check('the link', optionsSchema, options)
  const directions = {
    up: { random: createRandom(seed, 1), losing: false },
    down: { random: createRandom(seed, 2), losing: false },
  }
  const stallLeftMs = createStalls(conditions, createRandom(seed, 3))
  return {
    conditions,
    set(changes) {
      const given = Object.entries(changes).filter(([, value]) => value !== undefined)
      Object.assign(conditions, check('the link', conditionsSchema, { ...conditions, ...Object.fromEntries(given) }))
    },
    delaysMs(direction, nowMs) {
      const state = directions[direction]
      const { random } = state
      state.losing = random() < chanceOfLoss(conditions, state.losing)
      if (state.losing) return []
      const heldMs = nowMs === undefined || conditions.stallMs === 0 ? 0 : stallLeftMs(nowMs)
      const delayMs = (): number =>
        heldMs +
        leastDelayMs(conditions, direction) -
        conditions.jitterMs * Math.log(1 - random()) +
        (random() < conditions.reorder ? conditions.reorderMs : 0)
      return random() < conditions.duplicate ? [delayMs(), delayMs()] : [delayMs()]
    },
  }
}

/** The delay of a datagram that meets no jitter. */
export const leastDelayMs = ({ upMs, downMs }: LinkConditions, direction: LinkDirection): number =>
  direction === 'up' ? upMs : downMs

// Each direction, and the stalls, have their own stretch of the sequence, so that traffic one way never changes the luck of the other.
function createRandom(seed: number, stretch: number): () => number {
  const generator = xoroshiro128plus(seed)
  for (let jump = 0; jump < stretch; jump++) generator.jump()
  return () => uniformFloat64(generator)
}

/** Makes a function that tells how much is left of the stall at a time, or 0 between stalls. */
function createStalls(conditions: LinkConditions, random: () => number): (nowMs: number) => number {
  let startMs = -Infinity
  let endMs = -Infinity
  return (nowMs) => {
    while (endMs <= nowMs) {
      const { stallMs, stallEveryMs } = conditions
      // The first stall, and the first after a silence, may come at any time.
      const isFirst = nowMs - endMs > 2 * stallEveryMs
      startMs = isFirst ? nowMs + stallEveryMs * random() : Math.max(startMs + stallEveryMs * (0.5 + random()), endMs)
      endMs = startMs + stallMs * (0.5 + random())
    }
    return nowMs >= startMs ? endMs - nowMs : 0
  }
}

// Gilbert's chain of two states. Past a loss of burstLength / (burstLength + 1), bursts must lengthen to keep the share.
function chanceOfLoss({ loss, burstLength }: LinkConditions, losing: boolean): number {
  if (loss === 0 || loss === 1) return loss
  const burstEnds = Math.min(1 / burstLength, (1 - loss) / loss)
  return losing ? 1 - burstEnds : (burstEnds * loss) / (1 - loss)
}
