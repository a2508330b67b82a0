import type { ShotHit } from '../../api/driver.ts'
import type { Replication } from '../replication/index.ts'
import type { WireHit } from '../wire/verdict.ts'
import type { ServerSettings } from './options.ts'
import type { Connection } from './types.ts'

/** The hits on entities that a client was sent, one for each entity and zone. So a hit on a hidden one reads as a miss. */
export function hitsKnownTo(
  { settings, replication }: { settings: ServerSettings; replication: Replication },
  connection: Connection,
  hits: readonly ShotHit[],
): WireHit[] {
  const known: WireHit[] = []
  for (const { entity, time, zone, damage, bone, point } of hits) {
    const life = settings.replicator ? 0 : replication.lifeSentTo(connection, entity, time)
    const earlier = known.find((hit) => hit.serverEid === entity && hit.zone === zone)
    if (earlier) earlier.damage += damage
    else if (life !== 0 || settings.replicator) known.push({ serverEid: entity, life, zone, damage, bone, point })
  }
  return known
}
