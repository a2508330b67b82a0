import * as v from 'valibot'
import { between, byName, callback, check, fields, rewindError, withMethods } from '../../check.ts'
import type { EventHandlers, Events } from '../events/declaration.ts'
import { componentsOption, type Protocol, protocolOption } from '../protocol.ts'
import type { Delivery } from './event-receiver.ts'
import { predictOption } from './prediction.ts'
import type { CloseReason, DrawnImpact, Launch, Replica, Verdict, WatchedShot } from './types.ts'

const handlers = byName(callback<(event: Delivery) => void>(), 'an object of functions, by the name of the event')

// A function, because the options' types depend on the protocol. They are read off what it returns.
const schemaFor = <Components extends string, Inputs extends string, Declared extends Events>() =>
  fields({
    protocol: protocolOption<Protocol<Components, Inputs, Declared>>(),
    /** The client's component for each name in the protocol. */
    components: v.optional(componentsOption<NoInfer<Components>>(), {} as Record<Components, object>),
    /** The clock, in ms. It need not agree with the server's. Default `performance.now`. */
    now: v.optional(callback<() => number>(), () => (): number => performance.now()),
    /** How long the server may be silent, in the handshake and after it. Default 10000. */
    timeoutMs: v.optional(between(100, 120_000), 10_000),
    /** Replaces the bundled replication. */
    replica: v.optional(withMethods<Replica>(['read', 'draw'], 'an object with read and draw functions')),
    /** Has `update` send the inputs and move the player's own entity at once. */
    predict: v.optional(predictOption<NoInfer<Inputs>>()),
    /** Each is called when the view reaches the tick of an event of its name. */
    onEvent: v.optional(
      handlers as v.GenericSchema<EventHandlers<NoInfer<Declared>>, v.InferOutput<typeof handlers>>,
      {},
    ),
    /** Called when the projectile of one of this player's shots is first drawn. */
    onLaunch: v.optional(callback<(launch: Launch) => void>()),
    /** Called when a projectile with `untilImpact` ends on screen. Draw its explosion here. */
    onImpact: v.optional(callback<(impact: DrawnImpact) => void>()),
    /** While watching, called in the frame that shows exactly what the watched player saw as it fired. */
    onWatchedShot: v.optional(callback<(shot: WatchedShot) => void>()),
    /** Called in the first frame that draws an entity, with its components in place and before its events. Add its model here. */
    onAppear: v.optional(callback<(eid: number) => void>()),
    /** Called once for each entity that appeared, as it is removed, while its components can still be read. */
    onDisappear: v.optional(callback<(eid: number) => void>()),
    onVerdict: v.optional(callback<(verdict: Verdict) => void>()),
    onMessage: v.optional(callback<(message: unknown) => void>()),
    /** Called once, when a client that had joined is closed. `detail` is the text given to `connection.close`. */
    onClose: v.optional(callback<(reason: CloseReason, detail: string) => void>()),
    /** Hears what any other function here, or the channel, throws; the client goes on. Default: `console.error`. */
    onError: v.optional(callback<(error: Error) => void>()),
  })

/** The settings of `createNetClient`. Every callback runs inside `update`. */
export interface NetClientOptions<
  Components extends string = string,
  Inputs extends string = string,
  Declared extends Events = Events,
> extends v.InferInput<ReturnType<typeof schemaFor<Components, Inputs, Declared>>> {}

/** A client's options, checked and with their defaults. */
export type ClientSettings = v.InferOutput<ReturnType<typeof schemaFor<string, string, Events>>>

/** Throws an error that names the field if an option is wrong. */
export function checkClientOptions(options: unknown): ClientSettings {
  const settings = check("the client's options", schemaFor(), options)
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
