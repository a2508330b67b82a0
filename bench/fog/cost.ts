// The fog's own work in a tick, with no network: the calls that the net server makes, for players who walk a level.
import { createRewindCore, createWalls } from 'bitecs-rewind'
import { roomOf } from '../../src/api/create.ts'
import { createFog, type FogHost, updateFog } from '../../src/fog/fog.ts'
import { createViewer, isWithheld } from '../../src/fog/viewer.ts'
import { createPose, RIG, store, writerOf } from './figure.ts'
import type { Level } from './levels.ts'
import { JUMP_SPEED, speedWithin, TICK_MS, walk } from './players.ts'

/** What the server allows for on a steady link of 100 ms, with 30 snapshots a second. */
const LEAD_MS = 100 + 4 * TICK_MS
const WARM_UP_TICKS = 300

/** The mean milliseconds that the fog takes in a tick. Everyone is an enemy, unless there are `teams`. */
export function measureCost(level: Level, players: number, teams = players, ticks = 900): number {
  const paths = Array.from({ length: players }, (_, eid) => walk(level, [], ticks, eid))
  let tick = 0
  const rewind = createRewindCore({ tickRate: 60, viewDelayMs: 100, now: () => tick * TICK_MS })
  const Pose = createPose()
  const rig = rewind.defineRig(RIG, writerOf(Pose))
  const host: FogHost = {
    scene: roomOf(rewind),
    viewDelayMs: 100,
    lifeOf: () => 1,
    carrierOf: () => undefined,
    locate(eid, out) {
      out[0] = Pose.x[eid]
      out[1] = Pose.y[eid]
      out[2] = Pose.z[eid]
      return true
    },
  }
  const fog = createFog(host, {
    walls: createWalls([{ positions: level.positions }]),
    maxSpeed: (eid, aheadMs) => speedWithin(paths[eid][tick], aheadMs),
    maxRiseSpeed: JUMP_SPEED,
    cameraDistance: 0,
    up: 'y',
    showWithin: 0,
    showTeam: true,
  })
  const viewers = paths.map((_, entity) => {
    rewind.track(entity, rig)
    const viewer = createViewer((eid) => eid % teams === entity % teams)
    return Object.assign(viewer, { entity, leadMs: LEAD_MS })
  })

  let microseconds = 0
  for (; tick < ticks; tick++) {
    for (const [eid, path] of paths.entries()) store(Pose, eid, path[tick])
    const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
    for (const system of [MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm]) system({})
    const before = process.cpuUsage()
    updateFog(fog)
    for (const viewer of tick % 2 === 0 ? viewers : [])
      for (let eid = 0; eid < players; eid++) isWithheld(fog, viewer, eid)
    const { user, system } = process.cpuUsage(before)
    if (tick >= WARM_UP_TICKS) microseconds += user + system
  }
  return microseconds / 1000 / (ticks - WARM_UP_TICKS)
}
