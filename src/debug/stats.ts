import type { Counters, RewindCore } from '../api/reports.ts'
import { rewindError } from '../check.ts'
import type { ConnectionStats, NetServer } from '../net/server/types.ts'
import { toPlain } from './plain.ts'

/** One player's link. Only the net driver knows more than its entity, round trip and jitter. */
export interface LinkStats extends Partial<ConnectionStats> {
  /** The connection's id. */
  connection?: number
  entity?: number
  rttMs: number
  jitterMs: number
}

/** A room's counters and links at one moment, as plain JSON. It holds no position and no identity. */
export interface Stats extends Counters {
  /** On the server's clock. */
  time: number
  rewind: Counters['rewind'] & { meanMs: number }
  links: LinkStats[]
  /** The net driver's totals. */
  net?: NetServer['counters']
}

/** Copies a room's counters, and those of its net server if it has one. It needs no recorder. */
export function readStats(rewind: RewindCore, server?: Pick<NetServer, 'connections' | 'counters'>): Stats {
  if (!rewind?.counters || (server && !Array.isArray(server.connections)))
    throw rewindError('readStats needs what createRewind returned and, if you have one, what createNetServer returned.')
  const { counters, options } = rewind
  const ping = rewind.components.PingStat
  const judged = counters.shots.hit + counters.shots.miss
  const links: LinkStats[] =
    server?.connections.map(({ id, entity, stats }) => ({ connection: id, entity, ...stats })) ?? []
  const connected = new Set(links.map(({ entity }) => entity))
  ping.samples.forEach((samples, entity) => {
    if (samples > 0 && !connected.has(entity))
      links.push({ entity, rttMs: ping.rtt[entity], jitterMs: ping.jitter[entity] })
  })
  return toPlain({
    time: options.now(),
    ...counters,
    rewind: { ...counters.rewind, meanMs: judged > 0 ? counters.rewind.totalMs / judged : 0 },
    links,
    net: server?.counters,
  })
}
