import type { Aim } from 'bitecs-rewind'
import type { Clock, NetClient, Verdict } from 'bitecs-rewind/net'
import { type Box3, Ray, Vector3 } from 'three'
import { createBot, type Screen } from '../shooter/bot.ts'
import { drawSeed, type Random } from '../shooter/random.ts'
import { eyeOf } from '../shooter/rules.ts'
import { aimAt, type Intent, isClear } from './aim.ts'
import { figureOf } from './figure.ts'
import { createHitches } from './hitches.ts'
import type { Filter } from './intercept.ts'

/** A shot as its shooter knows it. Entities have the server's ids. */
export interface FiredShot {
  shooter: number
  /** Counts this shooter's shots. */
  id: number
  target: number
  intent: Intent
  ray: Ray
  firedAtMs: number
  /** The moment on the server's timeline that was on screen. */
  viewTimeMs: number
  /** How long its verdict took. Undefined if that never came. */
  verdictMs?: number
  /** Whose head the verdict named, if any. */
  headshotOn?: number
}

/** What all the shooters of a match share. */
export interface Range {
  clock: Clock
  walls: Box3[]
  /** The mean time from one shot of a player to the next. */
  fireGapMs: number
  /** The mean length of a page's hitches; 0 for none. */
  hitchMs: number
  /** Whether shooters aim at the drawn outline of a head. If not they aim at where a standing one is, which is quicker. */
  isExact: boolean
  /** Shooters move all the time, and fire only while this is set. */
  isOpen: boolean
  shots: FiredShot[]
  /** Aims that were given up because the picture was not clear there. */
  hiddenAims: Record<Intent, number>
  /** Shots whose verdicts have yet to come. */
  awaited: number
  /** For each frame while the range was open, how far behind the server's clock its picture was. */
  pictureAgesMs: number[]
  /** How many of those frames ran out of snapshots, and so moved on by less than their length. */
  heldFrames: number
}

/** A bot that keeps score. */
export interface Shooter {
  client: NetClient
  /** Perhaps fires at the frame on screen, and then draws the next. */
  frame(): void
  /** Keeps packets waiting through a hitch, as a page's event loop does. */
  receive: Filter
}

/** The view's clock runs no slower than this unless it has no snapshot to go on to. */
const LEAST_VIEW_SPEED = 0.8

/** Makes a shooter. Every other shot goes at a head, and the rest go just beside one. */
export function createShooter(range: Range, random: Random): Shooter {
  const { clock, walls, fireGapMs, hitchMs } = range
  const awaited = new Map<number, FiredShot>()
  // A client's clock has nothing to do with the server's.
  const clockOffsetMs = random(0, 1e6)
  let intent: Intent = 'head'
  let drawnAtMs = 0
  const { isHitching, receive } = createHitches(clock, hitchMs, random)
  const { client } = createBot({
    seed: drawSeed(random),
    now: () => clock.now() + clockOffsetMs,
    fireGapMs,
    mayFire: () => range.isOpen,
    aim: range.isExact ? aim : undefined,
    onFire,
    onVerdict,
  })

  function aim({ state, self, others, target }: Screen): Aim | undefined {
    const figures = others.map((eid) => figureOf(state, eid))
    const figure = figures[others.indexOf(target)]
    const ray = aimAt(figure, intent, new Vector3(...eyeOf(state, self)), random)
    if (isClear(ray, figure, intent, { figures, walls }))
      return { origin: ray.origin.toArray(), direction: ray.direction.toArray() }
    range.hiddenAims[intent]++
    return undefined
  }

  function onFire(id: number, { self, target }: Screen, { origin, direction }: Aim): void {
    const shot: FiredShot = {
      shooter: client.toServer(self) as number,
      id,
      target: client.toServer(target) as number,
      intent,
      ray: new Ray(new Vector3().fromArray(origin), new Vector3().fromArray(direction)),
      firedAtMs: clock.now(),
      viewTimeMs: client.viewTime,
    }
    awaited.set(id, shot)
    range.awaited++
    range.shots.push(shot)
    intent = intent === 'head' ? 'beside' : 'head'
  }

  function onVerdict({ shot: id, hits }: Verdict): void {
    const shot = awaited.get(id)
    if (!shot) return
    const entity = hits.find(({ zone }) => zone === 'head')?.entity
    if (entity !== undefined) shot.headshotOn = client.toServer(entity)
    shot.verdictMs = clock.now() - shot.firedAtMs
    awaited.delete(id)
    range.awaited--
  }

  function frame(): void {
    if (isHitching()) return
    const before = client.viewTime
    client.update()
    if (range.isOpen) {
      range.pictureAgesMs.push(clock.now() - client.viewTime)
      if (client.viewTime - before < LEAST_VIEW_SPEED * (clock.now() - drawnAtMs)) range.heldFrames++
    }
    drawnAtMs = clock.now()
  }

  return { client, frame, receive }
}
