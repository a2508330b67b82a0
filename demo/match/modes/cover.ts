import { Box3, Ray, Vector3 } from 'three'
import { columnsOf, createState, type State } from '../../shooter/rules.ts'
import type { Game } from '../../shooter/server.ts'
import { wallDistance } from '../aim.ts'
import { figureOf } from '../figure.ts'
import type { MatchLink } from '../links.ts'
import { type MatchSettings, playMatch } from '../play.ts'
import { percent, type Report } from '../report.ts'
import { scoreShots } from '../score.ts'
import { outlineOf } from '../solid.ts'

const LONG_MS = 100
const EXPOSURES = ['in the open', 'partly hidden', 'hidden for up to 100 ms', 'hidden for over 100 ms'] as const

/** How much of a target the shot's origin could see, when the server judged the shot. */
export type Exposure = (typeof EXPOSURES)[number]

/** The server's true state at one tick. */
export interface Moment {
  timeMs: number
  state: State
}

/** Six pillars, 2.5 m square and 3 m tall, just inside the ring of players. */
const PILLARS = Array.from({ length: 6 }, (_, index) =>
  new Box3().setFromCenterAndSize(
    new Vector3().setFromCylindricalCoords(9.5, (index * Math.PI) / 3, 1),
    new Vector3(2.5, 4, 2.5),
  ),
)

/** Decides exposure from three's poses and three's rays alone. `moments` run up to the present. */
export function exposureOf(moments: Moment[], eid: number, eye: Vector3, walls: Box3[]): Exposure {
  const ray = new Ray(eye)
  const isSeen = (point: Vector3): boolean => wallDistance(walls, ray.lookAt(point)) > eye.distanceTo(point)
  const outlineAt = ({ state }: Moment): Vector3[] =>
    figureOf(state, eid)
      .solids()
      .flatMap((solid) => outlineOf(solid, eye))
  const present = moments[moments.length - 1]
  const outline = outlineAt(present)
  if (outline.some(isSeen)) return outline.every(isSeen) ? 'in the open' : 'partly hidden'
  const lately = moments.filter(({ timeMs }) => timeMs >= present.timeMs - LONG_MS)
  return lately.some((moment) => outlineAt(moment).some(isSeen)) ? 'hidden for up to 100 ms' : 'hidden for over 100 ms'
}

type CoverRow = { link: string; target: Exposure | 'all'; hits: number; removed: number }

/** Plays the same match among pillars with cover protection off and on, and compares the two shot by shot. */
export async function measureCover(links: MatchLink[], settings: MatchSettings): Promise<Report<CoverRow>> {
  const rows: CoverRow[] = []
  const costs: string[] = []
  for (const link of links) {
    const moments: Moment[] = []
    const afterTick = ({ rewind, state }: Game): void => {
      const copy = createState(settings.players)
      const columns = columnsOf(state)
      for (const [index, column] of columnsOf(copy).entries()) column.set(columns[index].subarray(0, column.length))
      moments.push({ timeMs: rewind.time, state: copy })
    }
    // A push would follow only the hits that count, and so part the two matches.
    const off = await playMatch(link, settings, { walls: PILLARS, pushMs: 0, afterTick })
    const on = await playMatch(link, settings, { walls: PILLARS, pushMs: 0, coverProtection: true })
    const tickOf = new Map(moments.map(({ timeMs }, tick) => [timeMs, tick]))

    const hits = off.shots.flatMap(({ judgement, ray }, index) => {
      const twin = on.shots[index]
      if (!twin?.ray.equals(ray)) throw new Error('the two matches differ, so their shots cannot be compared.')
      if (!judgement || judgement.result.hits.length === 0) return []
      const [{ entity }] = judgement.result.hits
      const tick = tickOf.get(judgement.tickMs) as number
      const exposure = exposureOf(moments.slice(Math.max(tick - 16, 0), tick + 1), entity, ray.origin, PILLARS)
      return { exposure, isRemoved: !twin.judgement?.result.hits.some((hit) => hit.entity === entity) }
    })
    for (const target of [...EXPOSURES, 'all'] as const) {
      const group = hits.filter(({ exposure }) => target === 'all' || exposure === target)
      const removed = group.filter(({ isRemoved }) => isRemoved).length
      rows.push({ link: link.name, target, hits: group.length, removed })
    }
    const [before, after] = [off, on].map(({ shots }) => percent(scoreShots(shots, 'echo').confirmed))
    costs.push(`On ${link.name}, headshots confirmed go from ${before} to ${after}.`)
  }
  const table = [
    ['Link', 'Target', 'Hits without protection', 'Removed by it', 'Share'],
    ...rows.map(({ link, target, hits, removed }) => [
      link,
      target,
      String(hits),
      String(removed),
      hits > 0 ? percent(removed / hits) : '-',
    ]),
  ]
  return { rows, tables: [table], caption: costs.join('\n') }
}
