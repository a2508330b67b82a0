import * as v from 'valibot'
import { between, callback, check, fields, flag, positive, rewindError, whole, withMethods } from '../../check.ts'
import { fogOption } from '../../fog/options.ts'
import { LEAST_BYTES_PER_SECOND } from '../channel/pacer.ts'
import type { Events } from '../events/declaration.ts'
import { componentsOption, type Protocol, protocolOption } from '../protocol.ts'
import type { Connection, LeaveReason, Replicator } from './types.ts'

// A function, because the options' types depend on the protocol. They are read off what it returns.
const schemaFor = <Components extends string, Inputs extends string, Declared extends Events>() =>
  fields({
    protocol: protocolOption<Protocol<Components, Inputs, Declared>>(),
    /** The server's component for each name in the protocol. */
    components: v.optional(componentsOption<NoInfer<Components>>(), {} as Record<Components, object>),
    /** Default 64. */
    maxPlayers: v.optional(whole(1, 10_000), 64),
    /** The most players from one public address. Default: a quarter of `maxPlayers`, at least 8; no limit for those who log in. */
    maxPlayersPerAddress: v.optional(whole(1, 10_000)),
    /** A client that is silent for this long is removed. Default 5000. */
    timeoutMs: v.optional(between(100, 120_000), 5000),
    /** A player who is cut off for up to this long comes back as the same connection, by itself. Default 0. */
    resumeMs: v.optional(between(0, 120_000), 0),
    /** How far back `connection.watch` may go, up to 60,000. With 0, the default, it can show only the present. */
    maxWatchMs: v.optional(between(0, 60_000), 0),
    /** Gives each client the least view delay that its link can hold. `viewDelayMs` is then the most. Default false. */
    adaptViewDelay: v.optional(flag, false),
    /** The furthest that any one shot may be judged from the expected time. Default: the window. 0 is the ping rule. */
    maxAllowanceMs: v.optional(between(0, 60_000), 60_000),
    /** Whether a channel with `rttMs` has its round trip bounded by that, against clients that delay replies. Default true. */
    useTransportRtt: v.optional(flag, true),
    /** Snapshots a second, up to the tick rate. Default: three in each view delay, and at least 30. */
    sendRate: v.optional(between(1, 1000)),
    /** The most that one connection is sent. Default: a full packet at the send rate. */
    bytesPerSecond: v.optional(between(LEAST_BYTES_PER_SECOND, 1e7)),
    /** A client is sent only what is within `radius` of its entity or its `viewpoint`. Default: everything. */
    interest: v.optional(fields({ radius: positive })),
    /** Withholds each player whom walls, doors or smoke hide from a client. Default: no fog. */
    fog: v.optional(fogOption),
    /** Whether a client may know of an entity that is in range. Asked for each snapshot. Default: always. */
    relevant: v.optional(callback<(connection: Connection<Inputs>, eid: number) => boolean>()),
    /** An entity's share of a packet that cannot hold every change: 2 is sent twice as often as 1. Default 1. */
    priority: v.optional(callback<(connection: Connection<Inputs>, eid: number) => number>()),
    /** Replaces the bundled replication and keeps the timing. Give the client a matching `replica`. */
    replicator: v.optional(withMethods<Replicator>(['write'], 'an object with a write function')),
    /** Keeps each client's `shooter.arsenal` in step with its entity's weapons, and obeys its `select` and `reload`. Default false. */
    syncWeapons: v.optional(flag, false),
    /** Under `syncWeapons`, whether a player may take the weapon at `index` in hand. Default: always. */
    onSelect: v.optional(callback<(connection: Connection<Inputs>, index: number) => boolean>()),
    /** Under `syncWeapons`, how many of the `wanted` rounds a reload gets. 0 refuses it. Default: all of them. */
    onReload: v.optional(callback<(connection: Connection<Inputs>, wanted: number) => number>()),
    /** If it throws, the player is turned away. */
    onJoin: v.optional(callback<(connection: Connection<Inputs>) => void>()),
    /** Called once for each join. `connection.entity` is still the player's entity, unless the game removed it. */
    onLeave: v.optional(callback<(connection: Connection<Inputs>, reason: LeaveReason) => void>()),
    /** `message` is whatever JSON the client chose to send: check it. */
    onMessage: v.optional(callback<(connection: Connection<Inputs>, message: unknown) => void>()),
    /** Called when more than 5 s passed between two ticks. Default: `onWarning`. */
    onHitch: v.optional(callback<(gapMs: number) => void>()),
    /** Told of a refused protocol, and once for each field that left its range. Default: `console.warn`. */
    onWarning: v.optional(callback<(sentence: string) => void>()),
  })

/**
 * The settings of `createNetServer`. Every `on…` callback but `onWarning` runs inside `TickDispatch` or `close`. What
 * any function here throws goes to the `onError` of `createRewind`, and the tick goes on.
 */
export interface NetServerOptions<
  Components extends string = string,
  Inputs extends string = string,
  Declared extends Events = Events,
> extends v.InferInput<ReturnType<typeof schemaFor<Components, Inputs, Declared>>> {}

/** A server's options, checked and with their defaults. */
export type ServerSettings = v.InferOutput<ReturnType<typeof schemaFor<string, string, Events>>>

/** Throws an error that names the field if an option is wrong. */
export function checkServerOptions(options: unknown): ServerSettings {
  const settings = check("the server's options", schemaFor(), options)
  if ((settings.onSelect || settings.onReload) && !settings.syncWeapons)
    throw rewindError('the server has "onSelect" or "onReload", which would never be called. Add "syncWeapons: true".')
  return settings
}
