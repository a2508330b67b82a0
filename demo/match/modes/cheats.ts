import { poseFromColumns, type Rewind, type View } from 'bitecs-rewind'
import { Vector3 } from 'three'
import type { Body } from '../../shooter/server.ts'
import { CHEATS, type Cheat, filtersOf, LIE_MS } from '../cheating.ts'
import type { MatchLink } from '../links.ts'
import { type MatchExtras, type MatchSettings, playMatch } from '../play.ts'
import type { Report } from '../report.ts'
import { meanOf } from '../score.ts'

const HONEST: Cheat = { name: 'none', tricks: () => [] }
/** Shots count once the credit that every player starts with has had this long to run out. */
const SETTLE_MS = 30_000
const PLAY_MS = 60_000

/** A target that no error of time can miss, since a cheat would aim at the moment that it is judged at. */
const barn: Body = (rewind, { Position }) =>
  rewind.defineRig(
    {
      version: 1,
      bones: ['root'],
      hitboxes: [{ bone: 'root', zone: 'head', shape: 'sphere', center: [0, 1, 0], radius: 5 }],
    },
    poseFromColumns(Position),
  )

const play = (
  link: MatchLink,
  settings: MatchSettings,
  cheat: Cheat,
  extras: MatchExtras,
): ReturnType<typeof playMatch> =>
  playMatch(
    link,
    { ...settings, shots: 0, peer: { measuresRtt: !cheat.isUnmeasured } },
    { tamper: (clock) => filtersOf(cheat, clock), ...extras },
  )

/** The mean time from the moment at which the cheat's shots were judged to their arrival. */
async function meanRewindMs(link: MatchLink, settings: MatchSettings, cheat: Cheat, rate: number): Promise<number> {
  const { shots, startMs } = await play(link, settings, cheat, { body: barn, fireGapMs: 1000 / rate, leastMs: PLAY_MS })
  return meanOf(
    shots.flatMap(({ id, firedAtMs, judgement }) =>
      judgement &&
      judgement.result.status !== 'rejected' &&
      firedAtMs > startMs + SETTLE_MS &&
      id % (cheat.oneIn ?? 1) === 0
        ? judgement.arrivalMs - judgement.result.time
        : [],
    ),
  )
}

/** The farthest that any of the cheat's shots moved any head from its true place, in metres. */
async function farthestShift(link: MatchLink, settings: MatchSettings, cheat: Cheat): Promise<number> {
  let shift = 0
  const onFire = (rewind: Rewind, view: View): void => {
    for (let eid = 1; eid <= settings.players; eid++) {
      const [drawn, truth] = [view, view.time].map((time) => rewind.boneAt(time, eid, 'head')?.position)
      if (eid !== view.viewer && drawn && truth)
        shift = Math.max(shift, new Vector3(...drawn).distanceTo(new Vector3(...truth)))
    }
  }
  await play(link, settings, cheat, { onFire, leastMs: SETTLE_MS })
  return shift
}

/** `gainsMs` has one figure for each rate of fire that the cheat was tried at. */
type CheatRow = { link: string; cheat: string; gainsMs?: number[]; shift?: number }

/** Plays each link honestly and with each cheat. A gain is how much further back the cheat's shots were judged. */
export async function measureCheats(
  links: MatchLink[],
  settings: MatchSettings,
  cheats = CHEATS,
): Promise<Report<CheatRow>> {
  const rows: CheatRow[] = []
  for (const link of links) {
    const honestMs = await meanRewindMs(link, settings, HONEST, 9)
    for (const cheat of cheats) {
      const row: CheatRow = { link: link.name, cheat: cheat.name }
      if (cheat.movesTargets) row.shift = await farthestShift(link, settings, cheat)
      else
        for (const rate of cheat.rates ?? [2])
          row.gainsMs = [...(row.gainsMs ?? []), (await meanRewindMs(link, settings, cheat, rate)) - honestMs]
      rows.push(row)
    }
  }
  const cellOf = ({ gainsMs, shift = 0 }: CheatRow): string =>
    gainsMs?.map(Math.round).join(' / ') ?? `${Math.round(100 * shift)} cm`
  const table = [
    ['Cheat', ...links.map(({ name }) => name)],
    ...cheats.map(({ name }) => [name, ...rows.filter(({ cheat }) => cheat === name).map(cellOf)]),
  ]
  const caption = `Mean rewind gained over an honest client, in ms, after a cheat's first 30 s. Most try for ${LIE_MS}.
Three figures are for 1, 2 and 9 shots a second. In cm: the farthest that any shot moved a head off its true path.`
  return { rows, tables: [table], caption }
}
