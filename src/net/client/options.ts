import * as v from 'valibot'
import { between, byName, callback, check, fields, rewindError } from '../../check.ts'
import { componentsOption, protocolOption } from '../protocol.ts'
import type { Delivery } from './event-receiver.ts'
import { predictOption } from './prediction.ts'
import type { NetClientOptions, Replica } from './types.ts'

type Given = Required<NetClientOptions>

const isReplica = (value: unknown): boolean =>
  typeof Object(value).read === 'function' && typeof Object(value).draw === 'function'

const schema = fields({
  protocol: protocolOption,
  components: componentsOption,
  now: v.optional(callback<Given['now']>(), () => (): number => performance.now()),
  timeoutMs: v.optional(between(100, 120_000), 10_000),
  replica: v.optional(v.custom<Replica>(isReplica, 'an object with read and draw functions')),
  predict: v.optional(predictOption),
  onEvent: v.optional(
    byName(callback<(event: Delivery) => void>(), 'an object of functions, by the name of the event'),
    {},
  ),
  onLaunch: v.optional(callback<Given['onLaunch']>()),
  onImpact: v.optional(callback<Given['onImpact']>()),
  onWatchedShot: v.optional(callback<Given['onWatchedShot']>()),
  onAppear: v.optional(callback<Given['onAppear']>()),
  onDisappear: v.optional(callback<Given['onDisappear']>()),
  onVerdict: v.optional(callback<Given['onVerdict']>()),
  onMessage: v.optional(callback<Given['onMessage']>()),
  onError: v.optional(callback<Given['onError']>()),
  onClose: v.optional(callback<Given['onClose']>()),
})

/** A client's options, checked and with their defaults. */
export type ClientSettings = v.InferOutput<typeof schema>

/** Throws an error that names the field if an option is wrong. */
export function checkClientOptions(options: unknown): ClientSettings {
  const settings = check("the client's options", schema, options)
  const events = Object.keys(settings.protocol.events)
  const stray = Object.keys(settings.onEvent).find((name) => !events.includes(name))
  if (stray)
    throw rewindError(
      `"onEvent" has "${stray}", which is not in the protocol. Its events are: ${events.join(', ') || 'none'}.`,
    )
  if (settings.predict && (settings.replica || Object.keys(settings.protocol.input).length === 0))
    throw rewindError('"predict" needs a protocol with input, and no "replica". With one, predict from pendingInputs.')
  return settings
}
