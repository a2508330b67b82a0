// The one policy for code that the driver calls and does not own: callbacks, hooks and channels. What it throws is
// reported, the call counts as having done nothing, and the driver goes on.
import type { Channel } from './transport.ts'

/** Tells the game that the function of this name threw. */
export type ReportFault = (name: string, error: unknown) => void

/** `call`, but it returns `fallback` if it throws. The rejection of an async one is reported too. */
export const guard =
  <Args extends unknown[], Result>(
    report: ReportFault,
    name: string,
    call: (...args: Args) => Result,
    fallback?: Result,
  ): ((...args: Args) => Result) =>
  (...args) => {
    try {
      const result = call(...args)
      if (result instanceof Promise) result.catch((error) => report(name, error))
      return result
    } catch (error) {
      report(name, error)
      return fallback as Result
    }
  }

/** A guarded copy of the functions of `owner` that `fallbacks` names. One that it lacks stays out. */
export function guardEach<Owner extends object, Name extends keyof Owner & string>(
  report: ReportFault,
  owner: Owner,
  fallbacks: Record<Name, unknown>,
): Pick<Owner, Name> {
  const guarded: Record<string, unknown> = {}
  for (const [name, fallback] of Object.entries(fallbacks)) {
    const call = owner[name as Name]
    if (typeof call === 'function') guarded[name] = guard(report, name, call.bind(owner), fallback)
  }
  return guarded as Pick<Owner, Name>
}

/** Sends a datagram. If the channel throws, the datagram is lost like any other. */
export function sendOn(channel: Channel, bytes: Uint8Array, report: ReportFault): void {
  try {
    channel.send(bytes)
  } catch (error) {
    report('channel.send', error)
  }
}

/** Stops listening to a channel, sends it some last datagrams, and closes it. */
export function closeChannel(channel: Channel, last: readonly Uint8Array[], report: ReportFault): void {
  channel.onMessage = channel.onClose = undefined
  // Nothing can be resent after this, so on a channel that loses datagrams each goes three times.
  for (let round = channel.reliable ? 1 : 3; round > 0; round--)
    for (const bytes of last) sendOn(channel, bytes, report)
  guard(report, 'channel.close', () => channel.close())()
}
