// How a shot went, and why a game ended, in words for the player.
import type { DeniedHit } from 'bitecs-rewind'
import type { CloseReason } from 'bitecs-rewind/net'
import type { NamedReport } from '../../shared/protocol.ts'
import { isConfirmed, isTooLate, type Shot } from './shots.ts'

/** A shot's outcome: a `kind` for the style sheet, a `word` for the list, and a title as `text`. */
export interface Outcome {
  kind: 'hit' | 'lost' | 'miss'
  word: string
  text: string
}

const DENIALS: Record<DeniedHit['reason'], { label: string; why: string }> = {
  cover: { label: 'took cover', why: 'had got wholly out of sight by then, and cover protection is on' },
  invulnerable: { label: 'cannot be hurt', why: 'was studying a shot or spectating, and could not be hurt' },
}

/** A frame that is older than this when it is fired at adds more lateness than the server forgives. */
const SLOW_FRAME_MS = 100

const metres = (value: number): string => `${value.toFixed(2)} m`
const listOf = (items: string[]): string => new Intl.ListFormat('en').format(new Set(items))

/** It takes the cases in the same order as `explain`, so that a title and its sentence agree. */
export function outcomeOf(shot: Shot): Outcome {
  const { hits = [], reason } = shot.verdict ?? {}
  const denial = shot.judged?.denial
  if (isTooLate(shot)) return { kind: 'miss', word: 'Too late', text: 'Already down' }
  if (reason) return { kind: 'lost', word: 'Refused', text: `Refused: ${reason}` }
  if (isConfirmed(shot) && hits.some(({ zone }) => zone === 'head'))
    return { kind: 'hit', word: 'Head', text: 'Headshot confirmed' }
  if (isConfirmed(shot)) return { kind: 'hit', word: 'Hit', text: 'Hit confirmed' }
  if (hits.length > 0 && shot.hits.length > 0) return { kind: 'lost', word: 'Other', text: 'Hit someone else' }
  if (hits.length > 0) return { kind: 'hit', word: 'Lucky', text: 'Hit on server only' }
  if (denial) return { kind: 'lost', word: 'Denied', text: `Denied: ${DENIALS[denial].label}` }
  if (shot.hits.length > 0) return { kind: 'lost', word: 'Lost', text: 'Hit on screen only' }
  return { kind: 'miss', word: 'Miss', text: 'Miss' }
}

/** In a few sentences. Each name is set apart, so that one written from right to left leaves the rest in order. */
export function explain(shot: Shot, report: NamedReport): string {
  const { verdict, cause, nearest, names } = report
  const who = ({ entity }: { entity: number }): string => `\u2068${names[entity] ?? 'someone who has left'}\u2069`
  const part = (hit: { entity: number; zone: string }): string => `${who(hit)}’s ${hit.zone}`
  const parts = listOf(verdict.hits.map(part))
  const [denied] = verdict.denied
  const damage = verdict.hits.reduce((sum, each) => sum + Math.round(each.damage), 0)

  if (isTooLate(shot))
    return parts ? `You hit ${parts}, but one of you was down before it counted.` : 'You were already down.'
  if (verdict.reason === 'too-fast' || verdict.reason === 'reloading')
    return 'Your link stalled, and this shot arrived in a bunch with others, long before your weapon was ready for it.'
  if (verdict.reason) return `The server refused the shot (${verdict.reason}).`
  if (parts) return `The server found ${parts} in your line of fire, and counted ${damage} damage.`
  if (denied) return `You hit ${part(denied)}, but ${who(denied)} ${DENIALS[denied.reason].why}.`

  const why = whyAnotherMoment(shot, report)
  if (cause?.kind === 'time' && why) {
    const away = cause.moved === undefined ? 'was gone' : `was ${metres(cause.moved)} from the figure that you saw`
    return `You hit ${part(cause)} on your screen. ${why} At the moment that it judged, ${who(cause)} ${away}.`
  }
  // The server cannot say what was hit in a frame that is older than all its records.
  if (shot.hits.length > 0 && why) return `You hit someone on your screen. ${why}`
  if (cause?.kind === 'wall') return `Cover stopped the shot on its way to ${part(cause)}.`
  if (cause?.kind === 'removed') return `Someone who had just left stopped the shot on its way to ${part(cause)}.`
  if (cause?.kind === 'spread') return `You aimed at ${part(cause)}, but the pellets went wide.`
  return nearest ? `The shot passed ${metres(nearest.gap)} from ${part(nearest)}.` : 'Nobody was near the shot.'
}

/** Why the server did not go back to the frame that the player saw, if it did not. */
function whyAnotherMoment({ frameMs }: Shot, { rule, timing }: NamedReport): string | undefined {
  if (rule === 'off') return 'Rewind is off, so the server judged the shot as it arrived.'
  if (rule === 'ping') return 'The server went back by your average ping, and this shot was not average.'
  if (!timing.clamp) return undefined
  const ageMs = Math.round(timing.arrival - Number(timing.echo))
  const culprit =
    frameMs > SLOW_FRAME_MS
      ? `This page was drawing only ${Math.max(1, Math.round(1000 / frameMs))} frames a second`
      : 'Your link was slow or had stalled'
  const limit =
    timing.clamp === 'window' || timing.clamp === 'history'
      ? `The server goes back ${timing.maxRewindMs} ms at most.`
      : 'The server forgives a late shot now and then, but not so many, since a cheat could fake them.'
  return `${culprit}, so the frame was ${ageMs} ms old when the shot arrived. ${limit}`
}

/** What the panel's sliders add to a link. */
export interface Hardship {
  transport: string | undefined
  /** From 0 to 1. */
  loss: number
}

/** Why a game ended. `isSelfMade` says that the loss slider did it, and so should be turned down for the next try. */
export function explainLoss(
  reason: CloseReason,
  { transport, loss }: Hardship,
): { title: string; detail: string; isSelfMade: boolean } {
  const isSelfMade = reason !== 'shutdown' && transport === 'websocket' && loss > 0
  if (isSelfMade) {
    const detail =
      `You are on WebSocket, where one lost packet holds up all those behind it. At ${Math.round(100 * loss)}% loss, ` +
      'such a stall can outlast the ten seconds that the game waits. Trying again sets the loss back to 0.'
    return { title: 'The sliders cut you off', detail, isSelfMade }
  }
  const details: Partial<Record<CloseReason, string>> = {
    shutdown: 'The server was stopped.',
    timeout: 'Nothing has come through for ten seconds.',
  }
  return { title: 'Lost the server', detail: details[reason] ?? 'The connection was closed.', isSelfMade }
}
