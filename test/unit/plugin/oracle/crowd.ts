import { addEntity, createWorld, removeEntity } from 'bitecs'
import { createRewind, type Rig } from 'bitecs-rewind'
import { Quaternion, Vector3 } from 'three'
import { createDice, type Dice, seeded } from './dice.ts'
import type { Bone, Ledger, Subject } from './ledger.ts'
import { randomHitbox, SHAPES } from './solids.ts'

export interface Setting {
  seed: number
  entities: number
  /** World units in a metre. */
  unit: number
  /** The axis along which the crowd is flat. */
  up: 'x' | 'y' | 'z'
  /** The room is told of 60 ticks a second, whatever really happens. */
  pace: 'steady' | 'uneven' | 'too fast'
  /** The chance, each tick, of each kind of upset for each entity. */
  churn: number
  startMs?: number
  /** Whether a wall stands in the plane where the first level axis is 0. */
  walled?: boolean
}

interface Actor extends Subject {
  rig: number
  place: Vector3
  velocity: Vector3
  limbs: (Bone & { axis: Vector3; radiansPerSecond: number })[]
  dead: boolean
  /** The coming record must not blend with the last. */
  cut: boolean
  /** What is wrong with the coming pose. */
  fault?: 'nan' | 'infinity' | 'throw'
}

export const WINDOW_MS = 250

function randomRig(dice: Dice, unit: number, name: string, boneCount: number): Rig {
  const bones = Array.from({ length: boneCount }, (_, index) => `${name}${index}`)
  // Some bones get no hitbox and some get several. Each zone names one hitbox.
  const hitboxes = Array.from({ length: boneCount + 1 }, (_, index) => ({
    ...randomHitbox(dice, dice.pick(SHAPES), unit, dice.pick(bones), `${name}-zone${index}`),
    material: dice.pick(['flesh', 'armor']),
  }))
  return { version: 1, bones, hitboxes }
}

/** A room full of tumbling entities that come, go and jump, with a ledger of all that it was shown. */
export function createCrowd({ seed, entities, unit, up, pace, churn, startMs = 0, walled }: Setting) {
  const dice = createDice(seed)
  const world = createWorld()
  const clock = { now: startMs }
  const wallAxis = up === 'x' ? 1 : 0
  const wallDistance = (origin: readonly number[], direction: readonly number[]) => {
    const distance = -origin[wallAxis] / direction[wallAxis]
    return walled && distance > 0 ? distance : Infinity
  }
  const rewind = createRewind(world, {
    tickRate: 60,
    viewDelayMs: 0,
    maxRewindMs: WINDOW_MS,
    originToleranceExtents: Infinity,
    now: () => clock.now,
    random: seeded(1),
    occluder: walled ? wallDistance : undefined,
    onError: () => {},
  })
  const actors = new Map<number, Actor>()
  const ledger: Ledger = { times: [], subjects: [], removed: [] }
  const rigs = [1, 3, 3, 7].map((boneCount, index) => randomRig(dice, unit, 'abcd'[index], boneCount))
  const rigIds = rigs.map((rig) => rewind.defineRig(rig, (eid, out) => writePose(actors.get(eid) as Actor, out)))

  const bonesOf = ({ limbs, place, rig }: Actor): Bone[] =>
    limbs.slice(0, rigs[rig].bones.length).map(({ position, rotation }) => ({
      position: new Vector3(...position.clone().add(place).toArray().map(Math.fround)),
      rotation: rotation.clone(),
    }))

  function writePose(actor: Actor, out: Float32Array) {
    for (const [index, { position, rotation }] of bonesOf(actor).entries()) {
      const sign = dice.pick([1, 1, -1])
      out.set([...position.toArray(), ...rotation.toArray().map((part) => part * sign)], index * 7)
    }
    if (actor.fault === 'throw') throw new Error('no model')
    if (actor.fault) out[Math.floor(dice.between(0, out.length))] = actor.fault === 'nan' ? NaN : Infinity
  }

  function level(size: number) {
    const vector = dice.vector(size * unit)
    vector[up] /= 10
    return vector
  }
  const anywhere = () => level(1.5 * Math.sqrt(entities))
  // The fastest leave their own bounds within a tick, yet stay under five extents.
  const anyVelocity = () => level(1).setLength(dice.pick([0, 6, 22, 22]) * unit)

  function spawn() {
    const eid = addEntity(world)
    const limbs = Array.from({ length: 7 }, () => ({
      position: dice.vector(0.5 * unit),
      rotation: dice.rotation(),
      axis: dice.direction(),
      radiansPerSecond: dice.pick([0, 1, 4, 30]),
    }))
    const rig = dice.pick([0, 1, 2, 3])
    const layers = dice.pick([1, 2, 3, 2 ** 31])
    const motion = { place: anywhere(), velocity: anyVelocity(), limbs }
    actors.set(eid, { eid, rig, layers, ...motion, life: 0, dead: false, cut: true, entries: new Map() })
    rewind.track(eid, rigIds[rig], { layers })
  }

  const upsets: ((actor: Actor) => void)[] = [
    function leave(actor) {
      const { eid } = actor
      ledger.removed?.push(actor)
      actors.delete(eid)
      if (dice.chance(0.2)) rewind.untrack(eid)
      removeEntity(world, eid)
      if (dice.chance(0.7)) spawn()
    },
    function respawn(actor) {
      Object.assign(actor, { place: anywhere(), life: actor.life + 1, dead: false, cut: true })
      rewind.respawn(actor.eid)
    },
    function die(actor) {
      if (dice.chance(0.7)) return
      actor.dead = true
      rewind.kill(actor.eid)
    },
    function teleport(actor) {
      Object.assign(actor, { place: dice.chance(0.5) ? anywhere() : actor.place.add(level(1)), cut: true })
      rewind.teleport(actor.eid)
    },
    function jumpUnflagged(actor) {
      // Only after an ordinary step, and far beyond five extents, so that the rule leaves no doubt.
      if (!actor.entries.get(ledger.times.length - 1)?.blends) return
      actor.place.add(level(1).setLength(25 * unit))
      actor.cut = true
    },
    function changeRig(actor) {
      const rig = dice.pick([0, 1, 2, 3])
      Object.assign(actor, { rig, cut: actor.cut || rig !== actor.rig })
      rewind.track(actor.eid, rigIds[rig])
    },
    function spoilPose(actor) {
      actor.fault = dice.pick(['nan', 'infinity', 'throw'] as const)
    },
    function swerve(actor) {
      actor.velocity = anyVelocity()
    },
  ]

  /** What a game does between two records. */
  function upset() {
    for (const actor of [...actors.values()]) if (dice.chance(churn * upsets.length)) dice.pick(upsets)(actor)
    for (let count = 0; count < entities / 8 && actors.size < entities; count++) spawn()
    ledger.subjects = [...actors.values()]
  }

  const gapsMs = { steady: [1000 / 60], uneven: [0, 2, 9, 16.7, 16.7, 31, 55], 'too fast': [3, 4, 7] }[pace]

  /** Moves everyone on, and records them in the room and in the ledger. */
  function record() {
    const seconds = dice.pick(gapsMs) / 1000
    clock.now += seconds * 1000
    for (const actor of actors.values()) {
      actor.place.addScaledVector(actor.velocity, seconds)
      for (const { rotation, axis, radiansPerSecond } of actor.limbs) {
        rotation.premultiply(new Quaternion().setFromAxisAngle(axis, radiansPerSecond * seconds))
      }
    }
    rewind.systems.MovementCommit(world)
    rewind.systems.SnapshotCommit(world)
    for (const actor of actors.values()) {
      const { life, dead, cut, fault } = actor
      const entry = { rig: rigs[actor.rig], bones: bonesOf(actor), life, dead, blends: !cut }
      if (!fault) actor.entries.set(ledger.times.length, entry)
      Object.assign(actor, { cut: fault !== undefined, fault: undefined })
    }
    ledger.times.push(clock.now)
  }

  return { dice, world, rewind, clock, ledger, unit, walled, wallDistance, upset, record }
}

export type Crowd = ReturnType<typeof createCrowd>
