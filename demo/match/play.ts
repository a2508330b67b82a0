import { type Rewind, runTicks, type View } from 'bitecs-rewind'
import { type Clock, createLink, type Link, type SimulatedPeer } from 'bitecs-rewind/net'
import { type Box3, Ray } from 'three'
import { mannequin } from '../shooter/mannequin.ts'
import { createRandom, drawSeed } from '../shooter/random.ts'
import { createGame, type Game, type GameOptions } from '../shooter/server.ts'
import { wallDistance } from './aim.ts'
import { type Filters, intercept } from './intercept.ts'
import type { MatchLink } from './links.ts'
import { createReferee, FRAME_RATE, type Judgement } from './referee.ts'
import { createShooter, type FiredShot, type Range } from './shooter.ts'
import { VENUES, type Venue } from './venue.ts'

/** What every kind of match is told. */
export interface MatchSettings {
  players: number
  /** Further players, whom the server moves itself. */
  dummies?: number
  seed: number
  /** How many shots to fire at heads. As many again go beside them. */
  shots: number
  /** Default 64. */
  tickRate?: number
  /** For how long a hit pushes its target in `--client`. Default 100. */
  pushMs?: number
  /** Options of the net server, such as its send rate. */
  net?: GameOptions['net']
  /** What simulated channels stand for, unless the link says. Default: plain datagrams. */
  peer?: SimulatedPeer
  /** Default: the simulated network. */
  createVenue?: () => Venue
}

/** What some kinds of match add. */
export interface MatchExtras extends Pick<GameOptions, 'body' | 'pushMs'> {
  walls?: Box3[]
  coverProtection?: boolean
  /** Makes the filters of each client. */
  tamper?: (clock: Clock) => Filters
  /** Runs after each tick. `playedMs` is the time since the first shot could be fired, and negative before. */
  afterTick?: (game: Game, links: Link[], playedMs: number) => void
  /** Runs as the driver hands a shot to the plugin. */
  onFire?: (rewind: Rewind, view: View) => void
  /** The mean time from one shot of a player to the next. Default 160. */
  fireGapMs?: number
  /** Fire for at least this long. */
  leastMs?: number
}

/** A shot from both sides. It has no judgement if it never reached the server. */
export type Shot = FiredShot & { judgement: Judgement | undefined }

/** All that happened in a match. */
export interface Match extends Pick<Range, 'pictureAgesMs' | 'heldFrames'> {
  shots: Shot[]
  /** When firing began. */
  startMs: number
  /** Aims at a head that were given up because something was drawn in front of that spot. */
  hiddenAims: number
  /** The share of the server's ticks that a busy machine made it skip, while the firing lasted. */
  skippedTicks: number
}

/** From the last join to the first shot; and the same where the view delay has first to settle. */
const WARM_UP_MS = 2000
const ADAPT_MS = 15_000
/** A match ends if no shot is fired for this long, or no further verdict comes. */
const PATIENCE_MS = 5000
const STEP_MS = 50

/** Plays one match to its end, and leaves nothing open. */
export async function playMatch(link: MatchLink, settings: MatchSettings, extras: MatchExtras = {}): Promise<Match> {
  const { players, dummies, tickRate = 64, peer = {}, createVenue = VENUES.simulated } = settings
  const venue = createVenue()
  const { clock } = venue
  const { walls = [], coverProtection = false, leastMs = venue.leastMs, body = mannequin, pushMs } = extras
  const random = createRandom(settings.seed)
  const fork = (): number => drawSeed(random)
  const ray = new Ray()
  const game = createGame({
    rewind: {
      tickRate,
      viewDelayMs: link.viewDelayMs,
      maxRewindMs: link.maxRewindMs,
      now: clock.now,
      fairness: { coverProtection },
      occluder(origin, direction) {
        ray.origin.fromArray(origin)
        ray.direction.fromArray(direction)
        return wallDistance(walls, ray)
      },
    },
    net: settings.net,
    body,
    dummies,
    pushMs,
    seed: fork(),
  })
  const referee = createReferee(game.rewind, extras.onFire)
  const hiddenAims = { head: 0, beside: 0 }
  const range: Range = {
    clock,
    walls,
    fireGapMs: Math.max(extras.fireGapMs ?? 160, (1000 * players) / venue.shotsPerSecond),
    hitchMs: link.hitchMs,
    isExact: body === mannequin,
    isOpen: false,
    shots: [],
    hiddenAims,
    awaited: 0,
    pictureAgesMs: [],
    heldFrames: 0,
  }
  const links = Array.from({ length: players }, () => createLink({ ...link.conditions, seed: fork() }))
  const shooters = links.map(() => createShooter(range, createRandom(fork())))
  const stops: (() => void)[] = []
  let startMs = Infinity
  let ticks = 0
  let skippedTicks = 0

  async function waitWhile(isWaiting: () => boolean, progress: () => number): Promise<void> {
    for (let idleMs = 0; isWaiting() && idleMs < PATIENCE_MS; ) {
      const before = progress()
      await venue.wait(STEP_MS)
      idleMs = progress() === before ? idleMs + STEP_MS : 0
    }
  }
  async function join(): Promise<void> {
    let isJoining = true
    const joined = Promise.all(
      shooters.map(async ({ client, frame, receive }, index) => {
        clock.at(clock.now() + random(0, 1000 / FRAME_RATE), () => stops.push(runTicks(FRAME_RATE, frame, { clock })))
        const transport = await venue.client(links[index], link.isStream ? { transport: 'websocket' } : peer)
        await client.connect(intercept(transport, { receive, ...extras.tamper?.(clock) }))
      }),
    )
    const stop = (): boolean => (isJoining = false)
    joined.then(stop, stop)
    while (isJoining) await venue.wait(STEP_MS)
    await joined
  }
  function tick(): void {
    if (range.isOpen) ticks++
    game.tick()
    referee.review()
    extras.afterTick?.(game, links, clock.now() - startMs)
  }

  try {
    await game.net.listen(venue.server)
    stops.push(runTicks(game.rewind, tick, { clock }))
    await join()
    await venue.wait(settings.net?.adaptViewDelay ? ADAPT_MS : WARM_UP_MS)
    startMs = clock.now()
    range.isOpen = true
    const isShort = (): boolean => range.shots.length < 2 * settings.shots + players || clock.now() < startMs + leastMs
    await waitWhile(isShort, () => range.shots.length + hiddenAims.head + hiddenAims.beside)
    const left = players - game.net.connections.length
    if (isShort() || left > 0)
      throw new Error(`the link ${link.name} is too poor to play on: ${left} of ${players} players were cut off.`)
    range.isOpen = false
    skippedTicks = 1 - ticks / (((clock.now() - startMs) * tickRate) / 1000)
    await waitWhile(
      () => range.awaited > 0,
      () => range.awaited,
    )
  } finally {
    for (const stop of stops) stop()
    for (const { client } of shooters) client.close()
    await game.net.close()
    venue.close?.()
  }
  const shots = range.shots.map((shot) => ({ ...shot, judgement: referee.judgementOf(shot.shooter, shot.id) }))
  const { pictureAgesMs, heldFrames } = range
  return { shots, startMs, hiddenAims: hiddenAims.head, pictureAgesMs, heldFrames, skippedTicks }
}
