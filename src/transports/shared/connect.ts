// A client's tries at joining, on either transport, and what it says when they fail.
import { type Channel, ConnectError, type ConnectFailure } from '../../net/transport.ts'
import type { JoinSettings } from './client-options.ts'
import { Refusal } from './protocol.ts'

const FIRST_PAUSE_MS = 200
const LONGEST_PAUSE_MS = 2000

/** One try at opening a channel, and what it has learnt so far, from which its failure is explained. */
export interface Attempt {
  /** When it aborts, the try rejects at once and leaves nothing open. */
  readonly signal: AbortSignal
  /** The status with which the server turned it away. */
  status?: number
  /** Where UDP must get to, in words, once signalling has done its part. */
  awaitedUdp?: string
}

/** A failure's reason, a sentence for the player, and one for whoever runs the game. */
type Explanation = [reason: ConnectFailure, forPlayer: string, forOperator: string]

const NO_SERVER = "the game's server cannot be reached. Check your connection, or try again later."

function explain({ url, timeoutMs }: JoinSettings, { status, awaitedUdp, signal }: Attempt): Explanation {
  if (status === Refusal.login)
    return ['refused', 'the server refused the login. Sign in again.', `Check the "token" for ${url}.`]
  if (status === Refusal.origin)
    return [
      'refused',
      'this page may not join the game.',
      `Its origin is "${globalThis.origin}", which must be in the "origins" of ${url}, spelt just so.`,
    ]
  if (status === Refusal.full) return ['full', 'the room is full. Try again later.', `It is at ${url}.`]
  if (status === Refusal.busy)
    return ['timeout', 'the server is too busy. Try again later.', `No turn came at ${url} within ${timeoutMs} ms.`]
  if (status === Refusal.noWebRtc)
    return ['unreachable', NO_SERVER, `The room at ${url} takes only WebSocket. Check "fallback", and the proxy.`]
  if (status !== undefined)
    return ['unreachable', NO_SERVER, `The answer from ${url} had status ${status}. Is a room open there?`]
  if (awaitedUdp)
    return [
      'udp-blocked',
      "the game's traffic is blocked. Try another network.",
      `Nothing got through to ${awaitedUdp}, though ${url} answered. Open that port, check "host" and ` +
        '"publicAddress", or let WebSocket through.',
    ]
  if (signal.aborted) return ['timeout', NO_SERVER, `No answer came from ${url} within ${timeoutMs} ms.`]
  return ['unreachable', NO_SERVER, `No room answered at ${url}. Check that it runs, and the "url".`]
}

/** Dials until a channel opens, the server refuses, the retries or the time run out, or `cancel` aborts. */
export async function connectWith(
  settings: JoinSettings,
  dial: (attempt: Attempt) => Promise<Channel>,
  cancel: AbortSignal | undefined,
): Promise<Channel> {
  // React's StrictMode closes a client straight after its `connect`. That one should send nothing, and spend no token.
  await undefined
  const deadline = performance.now() + settings.timeoutMs
  let retries = settings.retries
  for (let pauseMs = FIRST_PAUSE_MS; ; pauseMs = Math.min(2 * pauseMs, LONGEST_PAUSE_MS)) {
    cancel?.throwIfAborted()
    const timeout = new AbortController()
    const giveUp = (): void => timeout.abort()
    cancel?.addEventListener('abort', giveUp)
    const attempt: Attempt = { signal: timeout.signal }
    const timer = setTimeout(giveUp, deadline - performance.now())
    try {
      return await dial(attempt)
    } catch (cause) {
      cancel?.throwIfAborted()
      const [reason, forPlayer, forOperator] = explain(settings, attempt)
      // A busy server is sure to be there, so waiting for it costs no retry.
      if (attempt.status !== Refusal.busy) retries--
      if (reason === 'refused' || reason === 'full' || retries < 0 || performance.now() + 2 * pauseMs > deadline)
        throw new ConnectError(reason, `${forPlayer} (${forOperator})`, { cause })
    } finally {
      clearTimeout(timer)
      cancel?.removeEventListener('abort', giveUp)
    }
    // Players who were turned away together must not all come back together.
    await new Promise((resolve) => setTimeout(resolve, pauseMs * (0.5 + Math.random() / 2)))
  }
}
