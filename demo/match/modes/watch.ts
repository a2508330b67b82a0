import { runTicks } from 'bitecs-rewind'
import type { Connection, NetClient } from 'bitecs-rewind/net'
import { Vector3 } from 'three'
import { mannequin } from '../../shooter/mannequin.ts'
import { createRandom, drawSeed } from '../../shooter/random.ts'
import { createGame } from '../../shooter/server.ts'
import type { MatchLink } from '../links.ts'
import type { MatchSettings } from '../play.ts'
import { percent, type Report } from '../report.ts'
import { percentile, shareOf } from '../score.ts'
import { passTime, seat } from '../seats.ts'
import { VENUES } from '../venue.ts'
import { createKiller, type Killer } from '../watch/killer.ts'
import { createWatcher, type Kill, type Watcher } from '../watch/watcher.ts'

const AGO_MS = { spectator: 0, 'kill-cam': 3000 }
const KINDS = ['spectator', 'kill-cam'] as const
/** Each watch lasts this long, with a second of the live game before the next. Its last second is still on its way at the cut. */
const WATCH_MS = 6000
const SECOND_MS = 1000

/** How one kind of watcher did on one link. Shares are from 0 to 1, and a kill that was never shown counts against them. */
export interface WatchRow {
  link: string
  watcher: (typeof KINDS)[number]
  kills: number
  shotMeets: number
  cameraMeets: number
  /** The gap that the camera is within for 95% of kills, in metres. */
  cameraGap: number
  /** From the call to a whole picture: the median and the longest; and the link's round trip and view delay. */
  startMs: number
  longestStartMs: number
  allowedMs: number
  /** Its bytes while watching, as a share of the watched player's in the same time. */
  down: number
  up: number
  both: number
}

/** Plays a match in which each killer has a spectator and a kill-cam, and all are on `link`. */
async function playWatched(link: MatchLink, settings: MatchSettings): Promise<WatchRow[]> {
  const { players, dummies = 0, tickRate = 64, peer = {} } = settings
  const venue = VENUES.simulated()
  const { clock } = venue
  const random = createRandom(settings.seed)
  const { rewind, net, tick } = createGame({
    rewind: { tickRate, viewDelayMs: link.viewDelayMs, maxRewindMs: link.maxRewindMs, now: clock.now },
    net: { ...settings.net, maxWatchMs: AGO_MS['kill-cam'] },
    body: mannequin,
    dummies,
    pushMs: 0,
    seed: drawSeed(random),
  })
  const killers = Array.from({ length: players }, () => createKiller(clock, createRandom(drawSeed(random))))
  const audiences = KINDS.map((kind) => ({
    kind,
    watchers: killers.map(() => createWatcher(clock, (1 + KINDS.length) * players + dummies)),
    kills: [] as Kill[],
    bytes: { down: 0, up: 0 },
  }))
  const played = { down: 0, up: 0 }
  const connections = new Map<Killer | Watcher, Connection>()
  const entityOf = (killer: Killer): number => connections.get(killer)?.entity as number

  function noteKills(): void {
    for (const { shooter, id = 0, hits } of rewind.results) {
      const index = killers.findIndex((killer) => entityOf(killer) === shooter)
      const shot = killers[index]?.shots.get(id)
      if (!shot || hits[0]?.entity !== shot.target || hits[0].zone !== 'head') continue
      const kill = { ...shot, timeMs: rewind.time, point: new Vector3(...hits[0].point) }
      for (const { watchers } of audiences)
        watchers[index].awaited.push({ ...kill, shotGap: Infinity, cameraGap: Infinity })
    }
  }

  function addBytes(total: typeof played, pages: { client: NetClient }[], sign: number): void {
    for (const { client } of pages) {
      total.down += sign * client.stats.bytesReceived
      total.up += sign * client.stats.bytesSent
    }
  }

  async function watchOnce(): Promise<void> {
    const calledAt = rewind.time
    addBytes(played, killers, -1)
    for (const { kind, watchers, bytes } of audiences) {
      addBytes(bytes, watchers, -1)
      for (const [index, watcher] of watchers.entries()) {
        connections.get(watcher)?.watch(entityOf(killers[index]), { agoMs: AGO_MS[kind] })
        watcher.awaited = watcher.awaited.filter(({ timeMs }) => timeMs > calledAt - AGO_MS[kind])
        watcher.calledAt = clock.now()
      }
    }
    await passTime(venue, WATCH_MS)
    addBytes(played, killers, 1)
    for (const { kind, watchers, kills, bytes } of audiences) {
      addBytes(bytes, watchers, 1)
      for (const watcher of watchers) {
        connections.get(watcher)?.watch(null)
        kills.push(...watcher.awaited.filter(({ timeMs }) => timeMs < rewind.time - AGO_MS[kind] - SECOND_MS))
      }
    }
    await passTime(venue, SECOND_MS)
  }

  await net.listen(venue.server)
  const stop = runTicks(
    rewind,
    () => {
      tick()
      noteKills()
    },
    { clock },
  )
  try {
    // One at a time, so that it is known whose each connection is.
    for (const page of [...killers, ...audiences.flatMap(({ watchers }) => watchers)]) {
      let isJoining = true
      const afterFrame = 'review' in page ? page.review : undefined
      const seated = seat(page.client, venue, link, peer, random, afterFrame).finally(() => (isJoining = false))
      while (isJoining) await venue.wait(50)
      await seated
      connections.set(page, net.connections.at(-1) as Connection)
    }
    await passTime(venue, AGO_MS['kill-cam'] + SECOND_MS)
    for (let before = -1; audiences[0].kills.length < settings.shots; await watchOnce()) {
      if (audiences[0].kills.length === before) throw new Error(`the link ${link.name} is too poor to play on.`)
      before = audiences[0].kills.length
    }
  } finally {
    stop()
    for (const { client } of connections.keys()) client.close()
    await net.close()
  }
  const { upMs = 0, downMs = 0 } = link.conditions
  return audiences.map(({ kind, watchers, kills, bytes }) => {
    const startsMs = watchers.flatMap((watcher) => watcher.startsMs)
    return {
      link: link.name,
      watcher: kind,
      kills: kills.length,
      shotMeets: shareOf(kills, ({ shotGap }) => shotGap === 0),
      cameraMeets: shareOf(kills, ({ cameraGap }) => cameraGap === 0),
      cameraGap: percentile(
        kills.map(({ cameraGap }) => cameraGap),
        0.95,
      ),
      startMs: percentile(startsMs, 0.5),
      longestStartMs: percentile(startsMs, 1),
      allowedMs: upMs + downMs + link.viewDelayMs,
      down: bytes.down / played.down,
      up: bytes.up / played.up,
      both: (bytes.down + bytes.up) / (played.down + played.up),
    }
  })
}

/** Measures how truly spectators and kill-cams show a headshot, how soon they start, and what they are sent. */
export async function measureWatching(links: MatchLink[], settings: MatchSettings): Promise<Report<WatchRow>> {
  const rows: WatchRow[] = []
  for (const link of links) rows.push(...(await playWatched(link, settings)))
  const table = [
    ['Link', 'Watcher', 'Kills', 'Shot on head', 'Camera on head', '95% within', 'Start, ms', 'Bytes down, up, both'],
    ...rows.map((row) => [
      row.link,
      row.watcher,
      String(row.kills),
      percent(row.shotMeets),
      percent(row.cameraMeets),
      `${(100 * row.cameraGap).toFixed(1)} cm`,
      `${Math.round(row.startMs)}, ${Math.round(row.longestStartMs)} (${row.allowedMs})`,
      [row.down, row.up, row.both].map((share) => percent(share, 0)).join(', '),
    ]),
  ]
  const caption = `Each player has a spectator and a kill-cam. A shot is the killer's own ray, and the camera is placed by its replicated
place and look. A start is the median and the longest, against a round trip and a view delay. Bytes are against the killer's.`
  return { rows, tables: [table], caption }
}
