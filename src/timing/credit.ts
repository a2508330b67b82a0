// The server cannot tell whether one late shot came from a bad link or from a cheat. So it believes each shot, and
// limits how late they may be on average: a hit costs its lateness, and earns a constant.

import type { PingRow, PingStat } from '../components/PingStat.ts'
import { clamp } from '../geometry/vector.ts'

/** The settings of a room that the credit reads. */
export interface CreditOptions {
  creditPerHitMs: number
  maxRewindMs: number
}

/** What each hit earns, unless the game says otherwise. */
export const CREDIT_PER_HIT_MS = 60
/** What a player starts with, and the most that it can save. */
const FULL_CREDIT_MS = 3000
/** A beam takes a view on every tick, so views that span this long count as one hit between them. */
const VIEW_SPAN_MS = 100
/** The share of `PingStat.lateness` that the latest hit makes up. */
const LATENESS_WEIGHT = 1 / 16

/**
 * How late a shot may be: the credit that is left, and what its own hit will earn. Shots that arrive together may
 * overdraw the credit. Each hit may then use only half of what it earns, until the debt is repaid.
 */
const allowanceAfter = ({ creditPerHitMs, maxRewindMs }: CreditOptions, spentMs = 0): number =>
  clamp(FULL_CREDIT_MS - spentMs + creditPerHitMs, creditPerHitMs / 2, maxRewindMs)

/** How far from the ping rule's time a player's next shot may be judged. */
export const allowanceOf = (ping: PingStat, eid: number, options: CreditOptions): number =>
  allowanceAfter(options, ping.spentOnHits[eid])

/** The same for the next view that the game takes of that player. */
export const viewAllowanceOf = (ping: PingStat, eid: number, options: CreditOptions): number =>
  allowanceAfter(options, ping.spentOnViews[eid])

/**
 * Pays for a hit that was `costMs` late. Anyone can shoot at a door or launch a rocket all day, so those shots have
 * `maySave` false, and earn no more than they cost.
 */
export function chargeHit({ ping, index }: PingRow, options: CreditOptions, costMs: number, maySave: boolean): void {
  const earnedMs = maySave ? options.creditPerHitMs : Math.min(options.creditPerHitMs, costMs)
  ping.spentOnHits[index] = Math.max(ping.spentOnHits[index] + costMs - earnedMs, 0)
  ping.lateness[index] += (costMs - ping.lateness[index]) * LATENESS_WEIGHT
}

/** Pays for a view, in proportion to how far it has moved on from the last one. */
export function chargeView(
  ping: PingStat,
  eid: number,
  options: CreditOptions,
  { arrival, time, costMs }: { arrival: number; time: number; costMs: number | undefined },
): void {
  if (costMs === undefined) return
  const spanMs = Math.max(Math.abs(arrival - ping.viewedAt[eid]), Math.abs(time - ping.viewedTime[eid]))
  const share = Math.min(spanMs / VIEW_SPAN_MS, 1)
  ping.spentOnViews[eid] = Math.max(ping.spentOnViews[eid] + share * (costMs - options.creditPerHitMs), 0)
  ping.viewedAt[eid] = arrival
  ping.viewedTime[eid] = time
}
