import RAPIER from '@dimforge/rapier3d-compat'
import { createRewindCore, type Hit, type RigHitbox } from 'bitecs-rewind'
import { Quaternion, Vector3 } from 'three'
import { beforeAll, describe, expect, test } from 'vitest'
import { createDice, type Dice } from './oracle/dice.ts'
import { randomHitbox, SHAPES } from './oracle/solids.ts'

const UNTURNED = new Quaternion()
const STILL = new Vector3()

beforeAll(() => RAPIER.init())

/** One random hitbox on a bone in a random pose, in a room and as a shape of Rapier's. */
function createPair(dice: Dice, kind: RigHitbox['shape']) {
  const hitbox = randomHitbox(dice, kind, 1, 'root', 'body')
  const bone = { position: dice.vector(1), rotation: dice.rotation() }
  const rewind = createRewindCore({ tickRate: 60, viewDelayMs: 0, now: () => 0 })
  const pose = [...bone.position.toArray(), ...bone.rotation.toArray()]
  rewind.track(
    1,
    rewind.defineRig({ version: 1, bones: ['root'], hitboxes: [hitbox] }, (_, out) => out.set(pose)),
  )
  for (const system of Object.values(rewind.systems)) system({})

  const { shape, center, turn } = toRapier(hitbox)
  const position = center.applyQuaternion(bone.rotation).add(bone.position)
  const rotation = turn.premultiply(bone.rotation)
  /** A point of the surface, and the way out from it. Those of a box are mostly on its edges and corners. */
  const surface = () => {
    const outside = dice.direction().multiplyScalar(0.8).add(position)
    const point = new Vector3().copy(shape.projectPoint(position, rotation, outside, true).point)
    return { point, outward: outside.sub(point).normalize() }
  }
  return { rewind, shape, position, rotation, surface }
}

function toRapier(hitbox: RigHitbox) {
  if (hitbox.shape === 'capsule') {
    const [from, to] = [new Vector3(...hitbox.from), new Vector3(...hitbox.to)]
    const turn = new Quaternion().setFromUnitVectors(new Vector3(0, 1, 0), to.clone().sub(from).normalize())
    return { shape: new RAPIER.Capsule(from.distanceTo(to) / 2, hitbox.radius), center: from.lerp(to, 0.5), turn }
  }
  const center = new Vector3(...hitbox.center)
  if (hitbox.shape === 'sphere') return { shape: new RAPIER.Ball(hitbox.radius), center, turn: new Quaternion() }
  return { shape: new RAPIER.Cuboid(...hitbox.halfExtents), center, turn: new Quaternion(...(hitbox.rotation ?? [])) }
}

type Pair = ReturnType<typeof createPair>

const gapBetween = (ours: number[], theirs: RAPIER.Vector) => new Vector3(...ours).distanceTo(theirs)

function forPairs(seed: number, kind: RigHitbox['shape'], run: (pair: Pair, dice: Dice) => void) {
  const dice = createDice(seed)
  for (let shape = 0; shape < 40; shape++) {
    const pair = createPair(dice, kind)
    for (let query = 0; query < 15; query++) run(pair, dice)
  }
}

function castBall({ shape, position, rotation }: Pair, origin: Vector3, direction: Vector3, radius: number) {
  const ball = new RAPIER.Ball(radius)
  return shape.castShape(position, rotation, STILL, ball, origin, UNTURNED, direction, 0, 100, true)
}

/** The hit's point and normal are those of Rapier's nearest point to `center`. */
function expectContact({ shape, position, rotation }: Pair, hit: Hit, center: Vector3) {
  const { point } = shape.projectPoint(position, rotation, center, true)
  expect(gapBetween(hit.point, point)).toBeLessThan(1e-5)
  const gap = center.distanceTo(point)
  if (gap > 0.01) expect(gapBetween(hit.normal, center.clone().sub(point).normalize())).toBeLessThan(1e-3)
  return gap
}

// Rapier works in float32, and iterates for capsules and sweeps, which sets the tolerances.
describe.each(SHAPES)('a %s', (kind) => {
  test('seed 11: meets rays where Rapier says, with its normals', () => {
    let hits = 0
    forPairs(11, kind, ({ rewind, shape, position, rotation }, dice) => {
      const direction = dice.direction()
      const origin = dice.vector(0.25).add(position).addScaledVector(direction, -2)
      const theirs = shape.castRayAndGetNormal(new RAPIER.Ray(origin, direction), position, rotation, 100, true)
      const ours = rewind.raycast(0, origin.toArray(), direction.toArray())
      expect(ours !== null).toBe(theirs !== null)
      if (!ours || !theirs) return
      hits++
      expect(Math.abs(ours.distance - theirs.timeOfImpact)).toBeLessThan(1e-3)
      expect(gapBetween(ours.point, origin.addScaledVector(direction, theirs.timeOfImpact))).toBeLessThan(1e-3)
      expect(gapBetween(ours.normal, theirs.normal)).toBeLessThan(0.03)
    })
    expect(hits).toBeGreaterThan(200)
    expect(hits).toBeLessThan(560)
  })

  test('seed 12: stops a swept sphere where Rapier says, with its points and normals', () => {
    // Rapier's capsule sweep strays by millimetres and now and then loses a hit. Its projection settles each dispute.
    let disputes = 0
    let hits = 0
    forPairs(12, kind, (pair, dice) => {
      const direction = dice.direction()
      const radius = dice.between(0.02, 0.4)
      const origin = dice.vector(0.5).add(pair.position).addScaledVector(direction, -3)
      const at = (distance: number) => origin.clone().addScaledVector(direction, distance)
      const theirs = castBall(pair, origin, direction, radius)
      const ours = pair.rewind.sweepSphere(0, origin.toArray(), direction.toArray(), radius)
      if (!ours !== !theirs) disputes++
      if (ours) {
        hits++
        expect(expectContact(pair, ours, at(ours.distance))).toBeCloseTo(radius, 4)
        if (theirs) expect(Math.abs(ours.distance - theirs.time_of_impact)).toBeLessThan(0.01)
      } else if (theirs) {
        const path = Array.from({ length: 6000 }, (_, millimetres) => at(millimetres / 1000))
        const { shape, position, rotation } = pair
        const gaps = path.map((center) => center.distanceTo(shape.projectPoint(position, rotation, center, true).point))
        expect(Math.min(...gaps)).toBeGreaterThan(radius)
      }
    })
    expect(disputes).toBeLessThanOrEqual(kind === 'capsule' ? 2 : 0)
    expect(hits).toBeGreaterThan(200)
    expect(hits).toBeLessThan(560)
  })

  test('seed 13: overlaps the spheres that Rapier says, at its nearest points', () => {
    let hits = 0
    forPairs(13, kind, (pair, dice) => {
      const { rewind, shape, position, rotation } = pair
      const center = dice.vector(0.5).add(position)
      const radius = dice.between(0.02, 0.6)
      const ours = rewind.overlapSphere(0, center.toArray(), radius)
      const touches = shape.intersectsShape(position, rotation, new RAPIER.Ball(radius), center, UNTURNED)
      expect(ours).toHaveLength(Number(touches))
      if (!touches) return
      hits++
      expect(ours[0].distance).toBeCloseTo(expectContact(pair, ours[0], center), 4)
    })
    expect(hits).toBeGreaterThan(200)
    expect(hits).toBeLessThan(560)
  })

  test('seed 14: is hit at distance 0 by a ray or a sphere that starts in it, as in Rapier', () => {
    forPairs(14, kind, (pair, dice) => {
      const { rewind, shape, position, rotation, surface } = pair
      const direction = dice.direction()
      const { point, outward } = surface()
      const inside = point.clone().lerp(position, dice.between(0.01, 1))
      expect(shape.castRay(new RAPIER.Ray(inside, direction), position, rotation, 100, true)).toBe(0)
      const ray = rewind.raycast(0, inside.toArray(), direction.toArray()) as Hit
      expect(ray.distance).toBe(0)
      expect(gapBetween(ray.point, inside)).toBeLessThan(1e-6)
      expect(gapBetween(ray.normal, direction.clone().negate())).toBeLessThan(1e-6)

      const touching = point.addScaledVector(outward, 0.05)
      expect(castBall(pair, touching, direction, 0.1)?.time_of_impact).toBe(0)
      const sweep = rewind.sweepSphere(0, touching.toArray(), direction.toArray(), 0.1) as Hit
      expect(sweep.distance).toBe(0)
      expectContact(pair, sweep, touching)
    })
  })

  test("seed 15: is hit by what grazes Rapier's surface 0.02 mm deep, and missed by what passes 0.02 mm clear", () => {
    forPairs(15, kind, ({ rewind, surface, position }, dice) => {
      const { point, outward } = surface()
      const along = dice.direction().cross(outward).normalize()
      const passBy = (place: Vector3) => [0, place.addScaledVector(along, -2).toArray(), along.toArray()] as const
      const aside = (gap: number) => point.clone().addScaledVector(outward, gap)
      // Towards the middle, since straight in from a corner of a box may lead out again.
      expect(rewind.raycast(...passBy(position.clone().sub(point).setLength(2e-5).add(point)))).not.toBeNull()
      expect(rewind.raycast(...passBy(aside(2e-5)))).toBeNull()
      expect(rewind.sweepSphere(...passBy(aside(0.2 - 2e-5)), 0.2)).not.toBeNull()
      expect(rewind.sweepSphere(...passBy(aside(0.2 + 2e-5)), 0.2)).toBeNull()
      expect(rewind.overlapSphere(0, aside(0.2 - 2e-5).toArray(), 0.2)).toHaveLength(1)
      expect(rewind.overlapSphere(0, aside(0.2 + 2e-5).toArray(), 0.2)).toHaveLength(0)
    })
  })
})
