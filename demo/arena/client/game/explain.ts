// How a shot went, in words for the player.
import type { DeniedHit } from 'bitecs-rewind'
import type { NamedReport } from '../../shared/protocol.ts'
import { isConfirmed, isTooLate, type Shot } from './shots.ts'

const DENIALS: Record<DeniedHit['reason'], { label: string; why: string }> = {
  cover: { label: 'took cover', why: 'had got wholly out of sight by then, and cover protection is on' },
  invulnerable: { label: 'invulnerable', why: 'could not be hurt' },
}

const metres = (value: number): string => `${value.toFixed(2)} m`

/** In a word for the style sheet, and in a few for the list. */
export function outcomeOf(shot: Shot): { kind: 'hit' | 'lost' | 'miss'; text: string } {
  const { hits = [], reason } = shot.verdict ?? {}
  const denial = shot.judged?.denial
  if (isTooLate(shot)) return { kind: 'miss', text: 'Already down' }
  if (reason) return { kind: 'lost', text: `Rejected: ${reason}` }
  if (isConfirmed(shot))
    return { kind: 'hit', text: hits.some(({ zone }) => zone === 'head') ? 'Headshot confirmed' : 'Hit confirmed' }
  if (denial) return { kind: 'lost', text: `Denied: ${DENIALS[denial].label}` }
  if (shot.hits.length > 0) return { kind: 'lost', text: 'Hit on screen only' }
  return hits.length > 0 ? { kind: 'hit', text: 'Hit on server only' } : { kind: 'miss', text: 'Miss' }
}

/** In a sentence or two. Each name is set apart, so that one written from right to left leaves the rest in order. */
export function explain(shot: Shot, { verdict, cause, nearest, names }: NamedReport): string {
  const who = ({ entity }: { entity: number }): string => `\u2068${names[entity] ?? 'someone who has left'}\u2069`
  const part = (hit: { entity: number; zone: string }): string => `${who(hit)}’s ${hit.zone}`
  const [[hit], [denied]] = [verdict.hits, verdict.denied]
  const damage = Math.round(verdict.hits.reduce((sum, each) => sum + each.damage, 0))

  if (isTooLate(shot))
    return hit ? `You hit ${part(hit)}, but one of you was down before it counted.` : 'You were already down.'
  if (verdict.reason) return `The server refused the shot (${verdict.reason}).`
  if (hit) return `The server found ${part(hit)} in your line of fire, and counted ${damage} damage.`
  if (denied) return `You hit ${part(denied)}, but ${who(denied)} ${DENIALS[denied.reason].why}.`
  if (cause?.kind === 'time') {
    const away = cause.moved === undefined ? 'was gone' : `was ${metres(cause.moved)} from the figure that you saw`
    return `You hit ${part(cause)} on your screen. The server judged another moment, when ${who(cause)} ${away}.`
  }
  if (cause?.kind === 'wall') return `Cover stopped the shot on its way to ${part(cause)}.`
  if (cause?.kind === 'removed') return `Someone who had just left stopped the shot on its way to ${part(cause)}.`
  if (cause?.kind === 'spread') return `You aimed at ${part(cause)}, but the pellets went wide.`
  return nearest ? `The shot passed ${metres(nearest.gap)} from ${part(nearest)}.` : 'Nobody was near the shot.'
}
