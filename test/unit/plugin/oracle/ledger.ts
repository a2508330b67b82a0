import type { Rig, RigHitbox } from 'bitecs-rewind'
import type { Quaternion, Vector3 } from 'three'
import { placeSolid, type Solid } from './solids.ts'

// The rules of history, written the slow way: every record is kept, and every entity is looked at.

export interface Bone {
  position: Vector3
  rotation: Quaternion
}

export interface Entry {
  rig: Rig
  bones: Bone[]
  life: number
  dead: boolean
  /** Whether it blends with the entry of the tick before. */
  blends: boolean
}

/** One holder of an entity id. */
export interface Subject {
  eid: number
  layers: number
  life: number
  /** By tick. */
  entries: Map<number, Entry>
}

export interface Ledger {
  /** By tick. */
  times: number[]
  subjects: Subject[]
  removed?: Subject[]
}

export interface Target extends Solid {
  entity: number
  layers: number
  hitbox: RigHitbox
}

export function poseAt({ times }: Ledger, subject: Subject, time: number): Entry | undefined {
  const tick = times.findLastIndex((recorded) => recorded <= time)
  const entry = subject.entries.get(tick)
  const next = subject.entries.get(tick + 1)
  if (!entry || !next?.blends) return entry
  const share = (time - times[tick]) / (times[tick + 1] - times[tick])
  const bones = entry.bones.map(({ position, rotation }, index) => ({
    position: position.clone().lerp(next.bones[index].position, share),
    rotation: rotation.clone().slerp(next.bones[index].rotation, share).normalize(),
  }))
  return { ...entry, bones }
}

/** Every hitbox that can be hit at `time`, each entity moved by `shiftOf`. */
export function targetsAt(ledger: Ledger, time: number, shiftOf?: (eid: number) => Vector3): Target[] {
  return ledger.subjects.flatMap((subject) => {
    const pose = poseAt(ledger, subject, time)
    if (!pose || pose.dead || pose.life !== subject.life) return []
    return pose.rig.hitboxes.map((hitbox) => {
      const { position, rotation } = pose.bones[pose.rig.bones.indexOf(hitbox.bone)]
      const solid = placeSolid(hitbox, shiftOf ? shiftOf(subject.eid).add(position) : position, rotation)
      return Object.assign(solid, { entity: subject.eid, layers: subject.layers, hitbox })
    })
  })
}
