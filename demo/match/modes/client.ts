// What a player sees at once, set against what the server then says: predicted hits, and other players' tracers.
import { createWorld, query } from 'bitecs'
import { createWalls, poseFromClips, runTicks, type Vec3, type WeaponOptions } from 'bitecs-rewind'
import { type Clock, createNetClient, type NetClient, type Verdict } from 'bitecs-rewind/net'
import { createShooter, type PredictedShot } from 'bitecs-rewind/shooter'
import { vec3 } from 'gl-matrix'
import { rig } from '../../character/mannequin.ts'
import { skeleton } from '../../character/server.ts'
import { mannequin } from '../../shooter/mannequin.ts'
import { createPilot } from '../../shooter/pilot.ts'
import { createRandom, drawSeed, type Random } from '../../shooter/random.ts'
import { controlsOf, createState, eyeOf, HEIGHT, move, protocol } from '../../shooter/rules.ts'
import { createGame } from '../../shooter/server.ts'
import type { MatchLink } from '../links.ts'
import type { MatchSettings } from '../play.ts'
import { FRAME_RATE } from '../referee.ts'
import { percent, type Report } from '../report.ts'
import { shareOf } from '../score.ts'
import { passTime, seat } from '../seats.ts'
import { VENUES } from '../venue.ts'

/** What one link gave. Shares are from 0 to 1. */
export interface ClientScore {
  link: string
  shots: number
  /** The share of shots that were predicted to hit someone. */
  hitting: number
  /** The share whose verdict named the predicted entities, zones and damage: of all, and of each weapon's. */
  agreed: number
  agreedByWeapon: number[]
  /** The share from which a rule took a hit away, and so did not agree. */
  denied: number
  /** The share that did not agree, and that the server fired from another place than the client did. */
  moved: number
  /** Of the tracers that players should have seen: the share shown within a frame of their tick, and shown at all. */
  onTime: number
  shown: number
  latestMs: number
}

const RIFLE = { damage: 25, range: 100, cooldownMs: 100, zones: { head: 4 } }
const WEAPONS: WeaponOptions[] = [
  RIFLE,
  { ...RIFLE, pellets: 10, spreadDegrees: 2, pattern: 'shared', falloff: { from: 10, to: 40, keep: 0.3 } },
  { ...RIFLE, penetration: { flesh: 0.5, wood: 0.7 } },
]
const { occluder } = createWalls(
  Array.from({ length: 6 }, (_, index) => ({
    center: [7 * Math.sin(index), 0.7, 7 * Math.cos(index)],
    halfExtents: [0.6, 0.7, 0.3],
    material: index % 2 === 0 ? 'wood' : 'stone',
  })),
)
const WARM_UP_MS = 2000
/** A tracer names its shot by this many low bits. */
const SHOT_MASK = 0xff

/** What all of a match's players share. */
interface Tally {
  isOpen: boolean
  shots: { weapon: number; isHit: boolean; agrees: boolean; key: string; origin: Vec3 }[]
  /** Where the server fired each shot from, by its shooter's server id and its number, unless a hit was denied. */
  originOf: Map<string, Vec3>
  /** The tick of each shooter's latest tracers, by its server id and the shot's number. */
  tickOf: Map<string, number>
  latenessesMs: number[]
}

/** Whether each zone of each entity took the predicted damage, within 1%. It does not trust `isMispredicted`. */
function agree({ hits }: PredictedShot, verdict: Verdict): boolean {
  const gaps = new Map<string, number>()
  for (const { entity, zone, damage } of hits)
    gaps.set(`${entity} ${zone}`, (gaps.get(`${entity} ${zone}`) ?? 0) + damage)
  return (
    verdict.status !== 'rejected' &&
    verdict.hits.length === gaps.size &&
    verdict.hits.every(({ entity, zone, damage }) => Math.abs((gaps.get(`${entity} ${zone}`) ?? 0) / damage - 1) < 0.01)
  )
}

/** Whether the server fired from over a centimetre away. */
const isMoved = (sent: Vec3, judged = sent): boolean => vec3.distance(sent, judged) > 0.01

/** A player who holds the trigger down, and sprays the outline of one opponent after another. */
function createPlayer(tally: Tally, weapon: number, clock: Clock, random: Random): NetClient {
  const world = createWorld()
  const state = createState()
  const { Position } = state
  const pilot = createPilot(random)
  const awaited = new Map<number, { shot: PredictedShot; note: Tally['shots'][number] }>()
  const entities = (): ArrayLike<number> => query(world, [Position])
  const tickMs = (): number => 1000 / client.tickRate

  function shoot(self: number): void {
    const others = Array.from(entities()).filter((eid) => eid !== self)
    if (!tally.isOpen || others.length === 0) return
    const target = others[Math.floor(random(0, others.length))]
    const origin = eyeOf(state, self)
    const spot = [
      Position.x[target] + random(-0.3, 0.3),
      Position.y[target] + random(0, HEIGHT),
      Position.z[target] + random(-0.3, 0.3),
    ]
    for (const shot of shooter.fire({ origin, direction: spot.map((value, axis) => value - origin[axis]) })) {
      const key = `${client.toServer(self)} ${shot.shot}`
      const note = { weapon, isHit: shot.hits.length > 0, agrees: false, key, origin: shot.origin }
      tally.shots.push(note)
      awaited.set(shot.shot, { shot, note })
    }
  }
  const client: NetClient = createNetClient(world, {
    protocol,
    components: state,
    now: clock.now,
    predict: {
      controls: () => pilot(state, client.entity ?? 0, tickMs()),
      move: (eid, controls) => move(state, eid, controls, tickMs()),
      shoot,
    },
    onVerdict(verdict) {
      const fired = awaited.get(verdict.shot)
      if (fired) fired.note.agrees = agree(fired.shot, verdict)
      awaited.delete(verdict.shot)
    },
    onEvent: {
      tracer({ entity = -1, shot }) {
        const tick = tally.tickOf.get(`${client.toServer(entity)} ${shot}`)
        if (tick !== undefined) tally.latenessesMs.push(client.viewTime - tick)
      },
    },
  })
  const write = poseFromClips(rig, skeleton, controlsOf(state))
  const shooter = createShooter(client, { weapons: WEAPONS[weapon], occluder, targets: [{ rig, write, entities }] })
  return client
}

async function play(link: MatchLink, settings: MatchSettings): Promise<ClientScore> {
  const { players, dummies, tickRate = 64, peer = {} } = settings
  const venue = VENUES.simulated()
  const { clock } = venue
  const random = createRandom(settings.seed)
  const { rewind, net, tick } = createGame({
    rewind: { tickRate, viewDelayMs: link.viewDelayMs, maxRewindMs: link.maxRewindMs, now: clock.now, occluder },
    net: settings.net,
    body: mannequin,
    dummies,
    pushMs: settings.pushMs,
    seed: drawSeed(random),
  })
  const tally: Tally = { isOpen: false, shots: [], originOf: new Map(), tickOf: new Map(), latenessesMs: [] }
  let emitted: string[] = []
  let dueCount = 0
  let deniedCount = 0
  await net.listen(venue.server)
  function playTick(): void {
    tick()
    for (const key of emitted) tally.tickOf.set(key, rewind.time)
    const fired = rewind.results.filter(({ status }) => status !== 'rejected')
    deniedCount += fired.filter(({ denied }) => denied.length > 0).length
    for (const { shooter, id, origin, denied } of fired)
      if (denied.length === 0) tally.originOf.set(`${shooter} ${id}`, [...origin])
    dueCount += fired.length * (players - 1)
    emitted = fired.map(({ shooter, id = 0, origin, directions, hits, walls }) => {
      const [x, y, z] =
        hits[0]?.point ?? walls[0]?.point ?? origin.map((start, axis) => start + 50 * directions[0][axis])
      net.emit('tracer', shooter, { x, y, z, shot: id & SHOT_MASK })
      return `${shooter} ${id & SHOT_MASK}`
    })
  }
  runTicks(rewind, playTick, { clock })

  const joins = Array.from({ length: players }, (_, index) => {
    const weapon = index % WEAPONS.length
    const client = createPlayer(tally, weapon, clock, createRandom(drawSeed(random)))
    return seat(client, venue, link, { ...peer, identity: weapon }, random)
  })
  await Promise.all([...joins, passTime(venue, 2 * WARM_UP_MS)])
  for (const { entity = -1, identity } of net.connections) rewind.equip(entity, WEAPONS[identity as number])
  tally.isOpen = true
  await passTime(venue, (settings.shots * RIFLE.cooldownMs) / players)
  tally.isOpen = false
  await passTime(venue, 2 * WARM_UP_MS)
  await net.close()

  const { shots, latenessesMs } = tally
  return {
    link: link.name,
    shots: shots.length,
    hitting: shareOf(shots, ({ isHit }) => isHit),
    agreed: shareOf(shots, ({ agrees }) => agrees),
    agreedByWeapon: WEAPONS.map((_, index) =>
      shareOf(
        shots.filter(({ weapon }) => weapon === index),
        ({ agrees }) => agrees,
      ),
    ),
    denied: deniedCount / shots.length,
    moved: shareOf(shots, ({ agrees, key, origin }) => !agrees && isMoved(origin, tally.originOf.get(key))),
    onTime: latenessesMs.filter((lateMs) => Math.abs(lateMs) <= 1000 / FRAME_RATE).length / dueCount,
    shown: latenessesMs.length / dueCount,
    latestMs: latenessesMs.reduce((latest, lateMs) => Math.max(latest, lateMs), 0),
  }
}

/** Plays each link with predicted hits and tracers. */
export async function measureClient(links: MatchLink[], settings: MatchSettings): Promise<Report<ClientScore>> {
  const rows: ClientScore[] = []
  for (const link of links) rows.push(await play(link, settings))
  const header = [
    'Link',
    'Shots',
    'Hitting',
    'Agreed',
    'Rifle',
    'Shotgun',
    'Piercing',
    'Denied',
    'Moved',
    'Tracers on time',
    'Shown',
    'Latest, ms',
  ]
  const lines = rows.map(({ link, shots, hitting, agreed, agreedByWeapon, denied, moved, onTime, shown, latestMs }) => [
    link,
    String(shots),
    percent(hitting, 0),
    ...[agreed, ...agreedByWeapon, denied, moved].map((share) => percent(share, 2)),
    percent(onTime),
    percent(shown),
    latestMs.toFixed(0),
  ])
  const caption = `Every player fires 600 rounds a minute. Agreed: the verdict named the predicted entities, zones and damage.
Denied: a rule of fairness took a hit away. Moved: the shooter's body was elsewhere, and the verdict differed. Both count against Agreed.
On time: shown within a frame of the view reaching its tick, of all the tracers of other players.`
  return { rows, tables: [[header, ...lines]], caption }
}
