// A page that watches, and holds each kill that it is shown against the picture that three draws of it.
import { createWorld, query } from 'bitecs'
import { type Clock, createNetClient, type NetClient, type WatchedShot } from 'bitecs-rewind/net'
import { type Ray, Vector3 } from 'three'
import { createState, protocol } from '../../shooter/rules.ts'
import { headOf } from '../aim.ts'
import { figureOf } from '../figure.ts'
import { gapBetween } from '../solid.ts'
import { type AimedShot, cameraOf } from './killer.ts'

/** A headshot that the server confirmed, and that a watcher should be shown. */
export interface Kill extends AimedShot {
  /** The tick that counted it, and where it struck, by which the watcher knows it again. */
  timeMs: number
  point: Vector3
  /** How far the killer's own ray, and the watcher's camera, pass from the head as drawn. 0 meets it. */
  shotGap: number
  cameraGap: number
}

/** A client, and what it is yet to be shown. */
export interface Watcher {
  client: NetClient
  /** The kills of the present watch. */
  awaited: Kill[]
  /** When the server called `watch`, until a frame shows every figure; and how long that took each time. */
  calledAt: number | undefined
  startsMs: number[]
  /** Call it after each frame. */
  review(): void
}

/** A hit's point is rounded on its way by less than this. */
const SAME_POINT = 2e-4

/** Makes a watcher, for a match of so many figures. */
export function createWatcher(clock: Clock, figureCount: number): Watcher {
  const world = createWorld()
  const state = createState()
  const client = createNetClient(world, { protocol, components: state, now: clock.now, onWatchedShot })

  function onWatchedShot({ hits: [hit] }: WatchedShot): void {
    const kill = hit && watcher.awaited.find(({ point }) => point.distanceTo(new Vector3(...hit.point)) < SAME_POINT)
    const [target, killer] = [client.toClient(kill?.target ?? -1), client.watching?.entity]
    if (!kill || target === undefined || killer === undefined) return
    const head = headOf(figureOf(state, target))
    const gapOf = (ray: Ray): number => Math.min(...head.map((solid) => gapBetween(solid, ray)))
    kill.shotGap = gapOf(kill.ray)
    kill.cameraGap = gapOf(cameraOf(state, killer))
  }

  function review(): void {
    if (watcher.calledAt === undefined || client.watching?.entity === undefined) return
    if (query(world, [state.Position]).length < figureCount) return
    watcher.startsMs.push(clock.now() - watcher.calledAt)
    watcher.calledAt = undefined
  }

  const watcher: Watcher = { client, awaited: [], calledAt: undefined, startsMs: [], review }
  return watcher
}
