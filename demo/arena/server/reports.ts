// Reports reveal where everyone is. This demo lets each player read those of their own shots; a real game would not.
import { randomUUID } from 'node:crypto'
import { recordShots, summarizeReport } from 'bitecs-rewind/debug'
import { KEPT_SHOTS, type NamedReport } from '../shared/protocol.ts'
import type { Arena, Player } from './arena.ts'
import type { File } from './page.ts'
import { tell } from './players.ts'

/** Each player's recent reports. They are fetched over HTTP, since one is as large as ten packets. */
export interface Reports {
  /** Tells a new player the secret path under which its reports will be. */
  welcome: (player: Player) => void
  /** The report at a path, which is a player's own followed by a shot's number. */
  fileAt: (path: string) => File | undefined
}

/** Starts to record the players' shots. */
export function createReports({ rewind, net, profiles }: Arena): Reports {
  const shelves = new WeakMap<Player, { path: string; reports: NamedReport[] }>()
  const playerOf = (eid: number): Player | undefined => net.connections.find(({ entity }) => entity === eid)

  recordShots(rewind, {
    capacity: 0,
    filter: ({ shooter }) => playerOf(shooter) !== undefined,
    onReport(report) {
      const { shooter, id, time, hits, denied } = report.verdict
      const player = playerOf(shooter)
      const shelf = player && shelves.get(player)
      if (!shelf || id === undefined) return
      // Ids are reused, so the names are noted now.
      const names = Object.fromEntries([...profiles].map(([eid, { score }]) => [eid, score.name]))
      if (shelf.reports.push({ ...summarizeReport(report), names }) > KEPT_SHOTS) shelf.reports.shift()
      const rewindMs = Math.max(0, Math.round(report.timing.arrival - time))
      tell(player, { type: 'judged', shot: id, rewindMs, wasHit: hits.length > 0, denial: denied.at(0)?.reason })
    },
  })

  return {
    welcome(player) {
      const path = `/reports/${randomUUID()}/`
      shelves.set(player, { path, reports: [] })
      tell(player, { type: 'welcome', reportsPath: path })
    },
    fileAt(path) {
      const shelf = net.connections
        .map((player) => shelves.get(player))
        .find((each) => each && path.startsWith(each.path))
      const report = shelf?.reports.find(({ verdict }) => path === shelf.path + verdict.id)
      return report && { type: 'application/json', body: JSON.stringify(report) }
    },
  }
}
