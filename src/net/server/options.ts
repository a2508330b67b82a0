import * as v from 'valibot'
import { between, callback, check, fields, flag, positive, rewindError, whole } from '../../check.ts'
import { fogOption } from '../../fog/options.ts'
import { LEAST_BYTES_PER_SECOND } from '../channel/pacer.ts'
import { componentsOption, protocolOption } from '../protocol.ts'
import type { NetServerOptions, Replicator } from './types.ts'

type Given = Required<NetServerOptions>

const schema = fields({
  protocol: protocolOption,
  components: componentsOption,
  maxPlayers: v.optional(whole(1, 10_000), 64),
  maxPlayersPerAddress: v.optional(whole(1, 10_000)),
  timeoutMs: v.optional(between(100, 120_000), 5000),
  resumeMs: v.optional(between(0, 120_000), 0),
  maxWatchMs: v.optional(between(0, 60_000), 0),
  adaptViewDelay: v.optional(flag, false),
  maxAllowanceMs: v.optional(between(0, 60_000), 60_000),
  useTransportRtt: v.optional(flag, true),
  sendRate: v.optional(between(1, 1000)),
  bytesPerSecond: v.optional(between(LEAST_BYTES_PER_SECOND, 1e7)),
  interest: v.optional(fields({ radius: positive })),
  fog: v.optional(fogOption),
  relevant: v.optional(callback<Given['relevant']>()),
  priority: v.optional(callback<Given['priority']>()),
  replicator: v.optional(
    v.custom<Replicator>((value) => typeof Object(value).write === 'function', 'an object with a write function'),
  ),
  syncWeapons: v.optional(flag, false),
  onSelect: v.optional(callback<Given['onSelect']>()),
  onReload: v.optional(callback<Given['onReload']>()),
  onJoin: v.optional(callback<Given['onJoin']>()),
  onLeave: v.optional(callback<Given['onLeave']>()),
  onMessage: v.optional(callback<Given['onMessage']>()),
  onHitch: v.optional(callback<Given['onHitch']>()),
  onWarning: v.optional(callback<Given['onWarning']>()),
})

/** A server's options, checked and with their defaults. */
export type ServerSettings = v.InferOutput<typeof schema>

/** Throws an error that names the field if an option is wrong. */
export function checkServerOptions(options: unknown): ServerSettings {
  const settings = check("the server's options", schema, options)
  if ((settings.onSelect || settings.onReload) && !settings.syncWeapons)
    throw rewindError('the server has "onSelect" or "onReload", which would never be called. Add "syncWeapons: true".')
  return settings
}
