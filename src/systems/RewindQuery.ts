import { checkShot } from '../combat/checks.ts'
import { unknownNames } from '../combat/names.ts'
import { aimPellets } from '../combat/pellets.ts'
import type { Shot } from '../combat/shot.ts'
import { gatherCandidates } from '../query/broad.ts'
import { type Room, reportError } from '../room.ts'
import { enterSystem } from './order.ts'

/** For each queued shot: checks it, finds the moment that its shooter saw, and gathers the entities near its rays. */
export function RewindQuery(room: Room): void {
  enterSystem(room, 'RewindQuery', 'SnapshotCommit')
  for (const driver of room.drivers) driver.fireShots()
  if (room.queue.length === 0 && room.aimed.length === 0) return
  // Shots are left in `aimed` only if the game's own code broke off the last tick.
  const shots = room.aimed.length === 0 ? room.queue : room.aimed.concat(room.queue)
  // What a hook fires from here on waits for the next tick.
  room.queue = []
  room.aimed = shots
  if (room.names.unchecked.length > 0) for (const sentence of unknownNames(room)) reportError(room, sentence)

  for (const shot of shots) {
    room.watcher?.onTurn(shot)
    try {
      if (shot.weapon === undefined) continue
      shot.reason ??= checkShot(room, shot, shot.weapon)
      if (shot.reason !== undefined) continue
      if (shot.fault) throw shot.fault.cause
      shot.cast = aimPellets(room, shot, shot.weapon)
      if (shot.weapon.projectile === undefined) gatherCandidates(room, shot.cast)
    } catch (error) {
      failShot(room, shot, error)
    }
  }
}

/** Rejects a shot during which one of the game's functions threw, so that the other shots and the tick go on. */
export function failShot(room: Room, shot: Shot, error: unknown): void {
  shot.reason = 'error'
  reportError(
    room,
    `a shot by entity ${shot.shooter} was rejected, because "occluder", "allowShot", "shift" or "spreadOf" threw.`,
    error,
  )
}
