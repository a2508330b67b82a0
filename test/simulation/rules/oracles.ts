// The six rules, each as a function from the log of a run to the ways in which that run broke it.
import { KIND, KIND_BITS } from '../../../src/net/wire/control.ts'
import { run } from './run.ts'
import { HEIGHT, JUMP_MS, SPEED, TICK_MS, VIEW_DELAY_MS, WEAPONS, WINDOW_MS } from './yard.ts'

const ROUNDING_MS = 0.01
const round = Math.round
const accepted = ({ results }) => results.filter(({ status }) => status !== 'rejected')
const weaponOf = ({ plan }, result) => WEAPONS[plan.weapons[result.weapon]]

/** A player's results, hits and misses alike, come no sooner than its weapons allow, counting cooldowns and reloads. */
function* rate(log) {
  const results = accepted(log)
  for (const [first, from] of results.entries()) {
    // A new life has new weapons, and the last life's shots may land beside them for as long as a shot can wait.
    if (log.lives.slice(1).some(({ bornAt }) => from.at >= bornAt && from.at < bornAt + 2 * WINDOW_MS)) continue
    const endsAt = log.lives.find(({ bornAt }) => bornAt > from.at)?.bornAt ?? Infinity
    const { magazine, reloadMs } = weaponOf(log, from)
    let cooldownsMs = 0
    let rounds = 0
    for (const result of results.slice(first).filter(({ at }) => at <= endsAt)) {
      if (result.weapon === from.weapon) rounds++
      const reloads = magazine ? Math.floor((rounds - 1) / magazine) : 0
      const tookMs = result.at - from.at + TICK_MS + ROUNDING_MS
      if (tookMs < cooldownsMs) yield `cooldown: shots ${from.id} to ${result.id} took ${round(tookMs)} ms`
      if (tookMs < reloads * reloadMs) yield `reload: ${rounds} rounds from shot ${from.id} took ${round(tookMs)} ms`
      cooldownsMs += weaponOf(log, result).cooldownMs
    }
  }
}

const CREDIT_MS = 3000
const MEAN_LATENESS_MS = 60

/** The longest round trip that the server may believe in. The manual gives the margins above a transport's own. */
function longestRttMs({ link, transport }, holds) {
  if (!transport) return Infinity
  const isLossy = link.loss > 0 || holds
  return link.upMs + link.downMs + 2 * link.jitterMs + (isLossy ? 85 : 25)
}

/**
 * Once its starting credit is spent, a player's hits are rewound by at most 60 ms more than the ping rule gives, on
 * average. The ping rule's round trip is bounded by the transport's own. No shot goes back further than the window.
 */
function* time(log) {
  const { plan, targets } = log
  // A client can make its link look lossy by dropping packets, or by lying about which it has.
  const mostRttMs = longestRttMs(plan, plan.holds !== 'never' || plan.lies === 'any')
  /** How much later than allowed the hits have been in all, as of each tick that judged one. */
  const debts = [{ at: 0, owedMs: 0 }]
  for (const { id, status, time, hits, at, arrival, rttMs } of log.fired.values()) {
    if (status === 'rejected') continue
    if (arrival - time > WINDOW_MS + ROUNDING_MS) yield `window: shot ${id} went back ${round(arrival - time)} ms`
    // A hit on the hidden player must pass for a miss here too, or the credit would give that player away.
    if (!hits.some(({ entity }) => entity !== targets.door && entity !== targets.hidden)) continue
    const pingRuleMs = Math.min(rttMs, mostRttMs) + VIEW_DELAY_MS
    const excessMs = arrival - time - pingRuleMs - MEAN_LATENESS_MS
    // Shots that arrive together are believed together. What they overdraw counts against the ones that follow.
    const owedMs = debts.findLast((debt) => debt.at < arrival).owedMs + excessMs
    if (excessMs > ROUNDING_MS && owedMs > CREDIT_MS + ROUNDING_MS)
      yield `credit: by shot ${id} the hits were ${round(owedMs)} ms later than allowed`
    debts.push({ at, owedMs: Math.max(debts.at(-1).owedMs + excessMs, 0) })
  }
}

/**
 * How far from the figure's upright axis a shot may start. An arm reaches 0.17 extents. The manual allows a moving
 * player 0.2 more to the side, and 0.2 along the line of the shot.
 */
const BODY_REACH = Math.hypot(0.17 + 0.2, 0.2) * HEIGHT
/** It also allows that a client is 35 ms further along its path than the server, at up to two inputs a tick. */
const LEAD = 0.035 * 2 * SPEED

function distanceFrom(body, [x, y, z]) {
  const gaps = [Math.abs(x - body.x), Math.max(body.y - y, y - body.y - HEIGHT)]
  return Math.hypot(...gaps.map((gap) => Math.max(gap - LEAD, 0)), z)
}

/** A bullet does nothing that it could not have done from the shooter's body. No shot is refused for its camera. */
function* reach(log) {
  for (const { shot, reason } of log.verdicts) if (/origin/.test(reason)) yield `refused: shot ${shot}, as ${reason}`
  for (const result of accepted(log)) {
    const { id, origin, hits, time, at } = result
    const places = log.ticks.filter((tick) => tick.at >= time - 2 * TICK_MS && tick.at <= at)
    const fromBody = (point) => Math.min(...places.map((body) => distanceFrom(body, point)))
    const { range, radius = 0 } = weaponOf(log, result)
    if (fromBody(origin) > BODY_REACH) yield `origin: shot ${id} left ${fromBody(origin).toFixed(1)} m from the body`
    for (const { entity, point } of hits) {
      if (fromBody(point) > BODY_REACH + range + radius)
        yield `range: shot ${id} hit at ${fromBody(point).toFixed(1)} m`
      if (entity === log.targets.sheltered) yield `wall: shot ${id} hit a player whom the body could not see`
    }
  }
}

/** Greetings carry a secret that is new in every run, so only their time is compared. */
const isGreeting = (bytes) => bytes[0] % 2 ** KIND_BITS === KIND.greeting
const isSamePacket = (one, other) =>
  one.at === other?.at && (isGreeting(one.bytes) || Buffer.compare(one.bytes, other.bytes) === 0)

/**
 * A client learns no more than an honest one would in its place. No honest one could see the hidden player, so in a
 * twin of the run with that player elsewhere, the cheat must get the same bytes at the same times.
 */
function* knowledge(log, twin) {
  if (log.sawHiddenMs > 0) yield `sent: it knew of the hidden player for ${round(log.sawHiddenMs)} ms`
  if (!twin) return
  const late = log.verdicts.find(({ at }, index) => at !== twin.verdicts[index]?.at)
  if (late) yield `verdict: that of shot ${late.shot} came at another time in the twin`
  const differs = log.received.find((packet, index) => !isSamePacket(packet, twin.received[index]))
  if (differs) yield `leak: the packet at ${round(differs.at)} ms depends on where the hidden player is`
  else if (twin.received.length > log.received.length) yield 'leak: the twin was sent more packets'
}

/**
 * A client's shots and messages take effect in the order in which it made them. A shot comes after the inputs before
 * it, and in the life that its client saw. Every shot gets one verdict, and is counted once.
 */
function* order(log) {
  const { plan, results, verdicts, made, fired } = log
  for (const ids of [results.map(({ id }) => id), verdicts.map(({ shot }) => shot)])
    if (new Set(ids).size < ids.length) yield 'twice: a shot has two verdicts'
  // A client that lies about its counters has named another order, of which we have no record.
  if (plan.lies === 'any') return
  if (log.messages.some((number, index) => number !== index + 1)) yield 'messages: they came out of order'
  for (const { id, weapon } of accepted(log)) {
    // The game changes the weapon of its player's present entity, so a body that was taken away keeps what it held.
    const hasLostBody = /body/.test(plan.deaths) && fired.get(id).at > log.lives[made.get(id).life].diedAt
    if (weapon !== made.get(id).weapon && !hasLostBody) yield `weapon: shot ${id} left from the wrong weapon`
  }
  for (const { id } of accepted(log)) {
    const { at, messages } = fired.get(id)
    if (messages < made.get(id).messages) yield `messages: shot ${id} came after ${messages} of them`
    const next = log.ticks.find((tick) => tick.at > at && tick.counts.some((count) => count > 0))
    if (next?.counts.some((count) => count > 0 && count <= made.get(id).inputs)) yield `inputs: shot ${id} overtook one`
  }
  yield* lives(log)
  if (!log.isConnected || plan.holds !== 'never' || plan.lies !== 'none') return
  const counted = Object.values(log.counters.shots).reduce((sum, count) => sum + count) - log.othersShots
  if (verdicts.length !== made.size) yield `verdicts: ${made.size} shots got ${verdicts.length}`
  if (counted !== made.size) yield `counted: ${made.size} shots were counted as ${counted}`
}

function* lives(log) {
  const { plan, made } = log
  for (const { id, shooter } of accepted(log)) {
    const { eid, diedAt } = log.lives[made.get(id).life]
    if (made.get(id).isDead && plan.lies === 'none')
      yield `corpse: shot ${id} was fired by a client that saw itself dead`
    if (shooter !== eid && plan.deaths !== 'no body')
      yield `life: shot ${id} left from another body than its client saw`
    if (log.fired.get(id).arrival > diedAt + WINDOW_MS + TICK_MS) yield `life: shot ${id} outlived its life by a window`
  }
  // On a steady link, all that an honest client fires before it sees its death arrives in time.
  const isSteady = plan.lies === 'none' && plan.holds === 'never' && plan.link.loss === 0
  if (!isSteady || plan.deaths === 'no body' || plan.fireSpeed > 1 || plan.inputSpeed !== 1) return
  for (const { shot, reason } of log.verdicts)
    if (/dead|unbound/.test(reason) && !made.get(shot).isDead) yield `dying: shot ${shot} was refused as ${reason}`
}

const MOST_BEHIND_MS = 250
/** A few inputs may be kept in hand, and positions travel to the nearest millimetre. */
const IN_HAND_MS = 6 * TICK_MS
const PRECISION = 0.002

/** Nobody sees a player move at over twice its own speed, or hang in the air, because of that player's link. */
function* movement({ drawn, ticks, fired }) {
  for (const [index, { time, life, x }] of drawn.entries()) {
    const before = drawn[index - 1]
    if (before?.life !== life) continue
    const [metres, seconds] = [Math.abs(x - before.x), (time - before.time) / 1000]
    if (metres > 2 * SPEED * seconds + PRECISION) yield `jump: it was drawn moving ${metres.toFixed(2)} m in a frame`
  }
  let landedAt = 0
  let inputs = 0
  for (const [index, { at, hasLanded, isAway, counts, entity }] of ticks.entries()) {
    if (hasLanded || entity === undefined) landedAt = at
    if (at - landedAt > JUMP_MS + MOST_BEHIND_MS + IN_HAND_MS)
      yield `hang: it was in the air for ${round(at - landedAt)} ms`
    inputs += counts.length
    if ((inputs - index) * TICK_MS > MOST_BEHIND_MS + IN_HAND_MS) yield `speed: ${inputs} inputs in ${index} ticks`
    if (isAway && counts.some((count) => count > 0)) yield `away: it moved at ${round(at)} ms, while called away`
  }
  for (const [id, { isAway }] of fired) if (isAway) yield `away: it fired shot ${id} while called away`
}

const RULES = { Rate: rate, Time: time, Reach: reach, Knowledge: knowledge, Order: order, Movement: movement }

/** Plays a plan and its twin. `faults` has the first breach of each kind, as "Rule, kind: what happened". */
export async function judge(plan, changes = {}) {
  const log = await run(plan, changes)
  // A twin doubles the cost. It matters most where shots go at the hidden player.
  const hasTwin = Object.values(plan.aims).includes('hidden') || plan.seed % 5 === 0
  const twin = hasTwin ? await run(plan, { ...changes, hiddenAt: [9, 0, 35] }) : undefined
  const faults = new Map(log.errors.map((error) => ['error', `error: ${error.stack} ${error.cause?.stack}`]))
  for (const [name, rule] of Object.entries(RULES))
    for (const breach of rule(log, twin)) {
      const kind = `${name}, ${breach.split(':')[0]}`
      if (!faults.has(kind)) faults.set(kind, `${name}, ${breach}`)
    }
  return { log, faults: [...faults.values()] }
}
