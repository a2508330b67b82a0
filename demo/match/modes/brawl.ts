// How many of the hits on a player's screen count, amid deaths, rounds, reloads, swaps, knock-back and dashes.
import { runTicks, type Vec3 } from 'bitecs-rewind'
import { Ray, Vector3 } from 'three'
import { createRandom, drawSeed } from '../../shooter/random.ts'
import { eyeOf } from '../../shooter/rules.ts'
import { isClear } from '../aim.ts'
import { createPlayer, type Scorer, type ScreenHit } from '../brawl/player.ts'
import { occluder, PILLARS, type Style } from '../brawl/rules.ts'
import { type Brawl, createBrawl } from '../brawl/server.ts'
import type { MatchLink } from '../links.ts'
import type { MatchSettings } from '../play.ts'
import { percent, type Report } from '../report.ts'
import { shareOf } from '../score.ts'
import { passTime, seat } from '../seats.ts'
import { watchTurns } from '../turns.ts'
import { VENUES } from '../venue.ts'

/** What one link gave. Shares are from 0 to 1. */
export interface BrawlScore {
  link: string
  /** Shots that met a head on screen. */
  shots: number
  /** The shares of those that are left out: the target's life had ended, or the shooter's real body had no line. */
  targetGone: number
  outOfLine: number
  /** The share of the rest that the server confirmed: of all, and from each kind of camera. */
  counted: number
  firstPerson: number
  thirdPerson: number
  /** The share confirmed with none left out. */
  countedOfAll: number
  /** What became of those that should have counted and did not, and how many of all were rejected, by reason. */
  lost: Record<string, number>
  rejected: Record<string, number>
  happened: Brawl['counts']
}

/** A shot, and how the server stood when it fired it and when it gave its result. */
type Judged = ScreenHit & { isOutOfLine?: boolean; resultAtMs?: number }

const WARM_UP_MS = 4000
const PATIENCE_MS = 5000

const styleOf = (index: number): Style => ({
  isThirdPerson: (index & 1) !== 0,
  predictsHits: (index & 2) !== 0,
  changesBody: (index & 4) !== 0,
})

/** Notes the server's side of each shot. Call what it returns after each tick. */
function watchServer({ rewind, state, net }: Brawl, shots: Map<Style, Map<number, Judged>>): () => void {
  /** Where each life's eye is, or was when that life ended. */
  const eyes = new Map<number, Vec3>()
  const styles = new Map<number, Style>()
  const shotOf = (eid: number, id = 0): Judged | undefined => shots.get(styles.get(eid) as Style)?.get(id)
  function noteBodies(): void {
    for (const { entity, identity } of net.connections) {
      if (entity === undefined) continue
      styles.set(entity, identity as Style)
      eyes.set(state.Life.number[entity], eyeOf(state, entity))
    }
  }
  watchTurns(rewind, ({ shooter, id }) => {
    noteBodies()
    const shot = shotOf(shooter, id)
    if (shot) shot.isOutOfLine = !isInLine(shot, eyes.get(shot.life) as Vec3)
  })
  return () => {
    noteBodies()
    for (const { shooter, id } of rewind.results) Object.assign(shotOf(shooter, id) ?? {}, { resultAtMs: rewind.time })
  }
}

/** Whether three's rays find the same point of the head from the real eye. The figures are then let go. */
function isInLine(shot: Judged, realEye: Vec3): boolean {
  const figures = shot.figures.splice(0)
  const { point, target } = shot
  return isClear(new Ray(new Vector3(...realEye)).lookAt(point), target, 'head', { figures, walls: PILLARS })
}

function countEach(words: string[]): Record<string, number> {
  const counts: Record<string, number> = {}
  for (const word of words) counts[word] = (counts[word] ?? 0) + 1
  return counts
}

function score(link: MatchLink, shots: Judged[], { lives, counts }: Brawl): BrawlScore {
  const atLiving = shots.filter(({ targetLife, resultAtMs = -Infinity }) => lives[targetLife].endedAtMs >= resultAtMs)
  const fair = atLiving.filter(({ isOutOfLine }) => !isOutOfLine)
  const confirmed = (some: Judged[]): number => shareOf(some, ({ isConfirmed }) => isConfirmed === true)
  const fateOf = ({ verdict }: Judged): string =>
    verdict?.reason ?? verdict?.hits[0]?.zone ?? verdict?.status ?? 'no verdict'
  return {
    link: link.name,
    shots: shots.length,
    targetGone: 1 - atLiving.length / shots.length,
    outOfLine: (atLiving.length - fair.length) / shots.length,
    counted: confirmed(fair),
    firstPerson: confirmed(fair.filter(({ style }) => !style.isThirdPerson)),
    thirdPerson: confirmed(fair.filter(({ style }) => style.isThirdPerson)),
    countedOfAll: confirmed(shots),
    lost: countEach(fair.filter(({ isConfirmed }) => !isConfirmed).map(fateOf)),
    rejected: countEach(shots.flatMap(({ verdict }) => verdict?.reason ?? [])),
    happened: counts,
  }
}

/** Plays one link until there are shots enough. */
export async function playBrawl(link: MatchLink, settings: MatchSettings): Promise<BrawlScore> {
  const { players, tickRate = 64, peer } = settings
  const venue = VENUES.simulated()
  const { clock } = venue
  const random = createRandom(settings.seed)
  const brawl = createBrawl(
    { tickRate, viewDelayMs: link.viewDelayMs, maxRewindMs: link.maxRewindMs, now: clock.now, occluder },
    settings.net,
    createRandom(drawSeed(random)),
  )
  const styles = Array.from({ length: players }, (_, index) => styleOf(index))
  const shotsByPlayer = new Map(styles.map((style) => [style, new Map<number, Judged>()]))
  const shots: Judged[] = []
  const scorer: Scorer = {
    isOpen: false,
    onFire(shot) {
      shots.push(shot)
      shotsByPlayer.get(shot.style)?.set(shot.id, shot)
    },
  }
  const afterTick = watchServer(brawl, shotsByPlayer)
  function tick(): void {
    brawl.tick()
    afterTick()
  }
  await brawl.net.listen(venue.server)
  runTicks(brawl.rewind, tick, { clock })

  const joins = styles.map((style) => {
    const client = createPlayer(style, scorer, clock, createRandom(drawSeed(random)))
    return seat(client, venue, link, { ...peer, identity: style }, random)
  })
  await Promise.all([...joins, passTime(venue, WARM_UP_MS)])
  scorer.isOpen = true
  while (shots.length < settings.shots) {
    await passTime(venue, 1000)
    if (brawl.net.connections.length < players) throw new Error(`the link ${link.name} is too poor to play on.`)
  }
  scorer.isOpen = false
  await passTime(venue, PATIENCE_MS)
  await brawl.net.close()
  return score(link, shots, brawl)
}

const listOf = (counts: Record<string, number>): string =>
  Object.entries(counts)
    .map(([word, count]) => `${count} ${word}`)
    .join(', ') || 'none'

/** Plays the brawl on each link. */
export async function measureBrawl(links: MatchLink[], settings: MatchSettings): Promise<Report<BrawlScore>> {
  const rows: BrawlScore[] = []
  for (const link of links) rows.push(await playBrawl(link, settings))
  const shares = [
    ['Link', 'Shots', 'Target gone', 'Out of line', 'Counted', 'First person', 'Third person', 'Of all'],
    ...rows.map((row) => [
      row.link,
      String(row.shots),
      ...[row.targetGone, row.outOfLine, row.counted, row.firstPerson, row.thirdPerson, row.countedOfAll].map((share) =>
        percent(share, 2),
      ),
    ]),
  ]
  const details = [
    ['Link', 'Lost as', 'Rejected', 'Happened'],
    ...rows.map(({ link, lost, rejected, happened }) => [link, ...[lost, rejected, happened].map(listOf)]),
  ]
  const caption = `Every shot met a head on its shooter's screen. Two kinds are left out of Counted. Target gone: it had died, or the
round had ended. Out of line: something stood between that point and the shooter's real eye on the server.
Of all: the share confirmed with none left out.`
  return { rows, tables: [shares, details], caption }
}
