// The fog's own work in a tick, with no network: the calls that the net server makes, for players who walk a level.
import { createRewindCore, createWalls } from 'bitecs-rewind'
import { roomOf } from '../../src/api/create.ts'
import { beginFog, createFog, createViewer, isFogged, noteViewer, placeBodies, placeEye } from '../../src/fog/fog.ts'
import { isHidden } from '../../src/fog/hidden.ts'
import { createBrain, freePlace, JUMP_SPEED, type Level, RUN_SPEED, seeded, wallBoxOf } from './level.ts'
import { createPose, FIGURE, press, stateOf, store, TICK_MS, writerOf } from './match.ts'

/** A room of players on links of 100 ms, each sent every `ticksPerSnapshot`. `move` and `fog` are the two halves of a tick. */
export function openRoom(level: Level, players: number, ticksPerSnapshot: number): Record<'move' | 'fog', () => void> {
  let ticks = 0
  const rewind = createRewindCore({ tickRate: 60, viewDelayMs: 100, now: () => ticks * TICK_MS })
  const Pose = createPose()
  const figure = rewind.defineRig(FIGURE, writerOf(Pose))
  const between = seeded(1)
  const brains = Array.from({ length: players }, (_, eid) => {
    store(Pose, eid, freePlace(level, between))
    rewind.track(eid, figure)
    return createBrain(seeded(eid))
  })
  const times = { leadMs: 200 + TICK_MS, gapMs: ticksPerSnapshot * TICK_MS, backlogMs: TICK_MS, inputMs: TICK_MS }
  const viewers = brains.map(() =>
    Object.assign(
      createViewer(() => true),
      times,
    ),
  )
  const speeds = { maxSpeed: RUN_SPEED, maxRiseSpeed: JUMP_SPEED, maxFallSpeed: 3 * RUN_SPEED }
  const fog = createFog(
    roomOf(rewind),
    {
      walls: createWalls(level.blocks.map(wallBoxOf)),
      ...speeds,
      up: 'y',
      cameraDistance: 0,
      showWithin: 0,
      showTeam: true,
    },
    {
      locate(eid, out) {
        out[0] = Pose.x[eid]
        out[1] = Pose.y[eid]
        out[2] = Pose.z[eid]
        return true
      },
      onSpeeding(eid) {
        throw new Error(`Player ${eid} broke the speed limit.`)
      },
    },
  )
  return {
    move() {
      ticks++
      for (const [eid, think] of brains.entries()) store(Pose, eid, press(level, stateOf(Pose, eid), think()))
      const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
      for (const system of [MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm]) system({})
    },
    fog() {
      beginFog(fog)
      for (let eid = 0; eid < players; eid++) noteViewer(fog, viewers[eid], eid)
      placeBodies(fog)
      for (let eid = ticks % ticksPerSnapshot; eid < players; eid += ticksPerSnapshot) {
        placeEye(fog, viewers[eid], eid, undefined)
        for (let other = 0; other < players; other++)
          if (other !== eid && isFogged(fog, other)) isHidden(fog, viewers[eid], other)
      }
    },
  }
}
