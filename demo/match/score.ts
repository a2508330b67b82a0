import type { MatchLink } from './links.ts'
import type { Shot } from './play.ts'
import type { Rule } from './referee.ts'

/** How one rule did. Shares are from 0 to 1. */
export interface Score {
  /** Shots at heads. */
  shots: number
  /** The share of those that the server called a headshot on that very player. */
  confirmed: number
  /** The share of shots beside heads that it called a headshot on anyone. */
  falseHits: number
}

/** The share of `items` that pass; 0 if there are none. */
export const shareOf = <Item>(items: Item[], passes: (item: Item) => boolean): number =>
  items.filter(passes).length / Math.max(items.length, 1)

/** The mean; NaN if there are none. */
export const meanOf = (values: number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length

/** Whether the picture that a shot was fired at was still inside the window when the shot arrived. A lost shot counts. */
export const isInWindow = ({ judgement, viewTimeMs }: Shot, { maxRewindMs }: MatchLink): boolean =>
  !judgement || judgement.arrivalMs - viewTimeMs <= maxRewindMs

/** The least of `values` that `share` of them do not exceed. */
export const percentile = (values: number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.ceil(share * values.length) - 1]

/** Scores shots under one rule. One that was lost or rejected counts against it. */
export function scoreShots(shots: Shot[], rule: Rule): Score {
  const atHeads = shots.filter(({ intent }) => intent === 'head')
  const beside = shots.filter(({ intent }) => intent === 'beside')
  // The echo rule is the one in force, so its headshots must also have come back to the shooter.
  const headshotOn = (shot: Shot): number | undefined =>
    rule === 'echo' ? shot.headshotOn : shot.judgement?.headshotOn[rule]
  return {
    shots: atHeads.length,
    confirmed: shareOf(atHeads, (shot) => headshotOn(shot) === shot.target),
    falseHits: shareOf(beside, (shot) => headshotOn(shot) !== undefined),
  }
}
