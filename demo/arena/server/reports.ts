// Reports reveal where everyone is. This demo lets each player read those of their own shots; a real game would not.
import { randomUUID } from 'node:crypto'
import { recordShots, type ShotReport, summarizeReport } from 'bitecs-rewind/debug'
import { KEPT_SHOTS, type NamedReport } from '../shared/protocol.ts'
import { LAUNCHER, WEAPONS } from '../shared/weapons.ts'
import type { Arena, Player } from './arena.ts'
import type { File } from './page.ts'
import { tell } from './players.ts'

/** Each player's recent reports. They are fetched over HTTP, since one is as large as ten packets. */
export interface Reports {
  /** Tells a new player the secret path under which its reports will be. */
  welcome: (player: Player) => void
  /** A player's path and a shot's number give the summary that the page draws. With `.json` they give the whole report. */
  fileAt: (path: string) => File | undefined
}

/** A report, and what the page needs beside it. */
type Entry = { report: ShotReport } & Pick<NamedReport, 'rule' | 'names'>

const asFile = (value: ShotReport | NamedReport): File => ({ type: 'application/json', body: JSON.stringify(value) })

/** Starts to record the players' bullets. */
export function createReports({ rewind, net, profiles }: Arena): Reports {
  const shelves = new WeakMap<Player, { path: string; entries: Entry[] }>()
  const playerOf = (eid: number): Player | undefined => net.connections.find(({ entity }) => entity === eid)

  recordShots(rewind, {
    capacity: 0,
    filter: ({ shooter, weapon }) => playerOf(shooter) !== undefined && WEAPONS[weapon] !== LAUNCHER,
    onReport(report) {
      const { shooter, id, time, hits, denied } = report.verdict
      const player = playerOf(shooter)
      const shelf = player && shelves.get(player)
      if (!player || !shelf || id === undefined) return
      // Ids are reused, so the names are noted now.
      const names = Object.fromEntries([...profiles].map(([eid, { score }]) => [eid, score.name]))
      if (shelf.entries.push({ report, rule: player.rule, names }) > KEPT_SHOTS) shelf.entries.shift()
      const rewindMs = Math.max(0, Math.round(report.timing.arrival - time))
      tell(player, { type: 'judged', shot: id, rewindMs, wasHit: hits.length > 0, denial: denied.at(0)?.reason })
    },
  })

  return {
    welcome(player) {
      const path = `/reports/${randomUUID()}/`
      shelves.set(player, { path, entries: [] })
      tell(player, { type: 'welcome', reportsPath: path })
    },
    fileAt(path) {
      const shelf = net.connections
        .map((player) => shelves.get(player))
        .find((each) => each && path.startsWith(each.path))
      for (const { report, ...notes } of shelf?.entries ?? []) {
        const name = `${shelf?.path}${report.verdict.id}`
        if (path === name) return asFile({ ...summarizeReport(report), ...notes })
        if (path === `${name}.json`) return asFile(report)
      }
      return undefined
    },
  }
}
