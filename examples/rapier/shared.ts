// What the server and the client must agree on: the protocol, the bodies, the weapon and the movement.
import RAPIER from '@dimforge/rapier3d-compat'
import { createWalls, humanoid, type PoseWriter, type Rig } from 'bitecs-rewind'
import { defineProtocol, type InputOf } from 'bitecs-rewind/net'
import { level, PIT_Y } from './level.ts'

await RAPIER.init()

export const TICK_RATE = 60
export const START = { x: -16, y: 0.92, z: 0 }
/** Half the size of the ferry, which carries players over the pit. */
export const DECK: [number, number, number] = [3, 0.25, 3]
const SPEED = 6
const JUMP_SPEED = 6
const GRAVITY = 18

export const protocol = defineProtocol({
  name: 'ferry',
  components: {
    Position: [{ fields: ['x', 'y', 'z'], blend: 'position', precision: 0.002 }],
    Heading: [{ fields: ['yaw'], blend: 'angle', precision: 0.001 }],
    // All that `move` remembers from tick to tick is replicated, so that a client can run it again.
    Player: [{ fields: ['climb', 'isGrounded'], blend: 'step', precision: 0.001, to: 'owner' }],
    Ferry: [],
  },
  input: {
    forward: { min: -1, max: 1 },
    right: { min: -1, max: 1 },
    jump: { min: 0, max: 1 },
    yaw: { min: -Math.PI, max: Math.PI, precision: 0.001, rest: 'last' },
  },
})

export const soldierRig = humanoid({ height: 1.8, origin: 'center' })
export const ferryRig: Rig = {
  version: 1,
  bones: ['deck'],
  hitboxes: [{ bone: 'deck', zone: 'deck', shape: 'box', center: [0, 0, 0], halfExtents: DECK }],
}
export const rifle = { damage: 25, range: 100, cooldownMs: 150, zones: { head: 4 } }
export const { occluder } = createWalls([level])

const column = (): Float64Array => new Float64Array(1000)

/** The components and the physics of one side: the server's, or one client's. */
export function createSide() {
  const Position = { x: column(), y: column(), z: column() }
  const Heading = { yaw: column() }
  const Player = { climb: column(), isGrounded: column() }
  const placeOf = (eid: number): RAPIER.Vector => ({ x: Position.x[eid], y: Position.y[eid], z: Position.z[eid] })
  const turnOf = (eid: number): RAPIER.Rotation => {
    const half = Heading.yaw[eid] / 2
    return { x: 0, y: Math.sin(half), z: 0, w: Math.cos(half) }
  }
  function setPlace(eid: number, { x, y, z }: RAPIER.Vector): void {
    Position.x[eid] = x
    Position.y[eid] = y
    Position.z[eid] = z
  }
  const write: PoseWriter = (eid, out) => {
    const { y, w } = turnOf(eid)
    out.set([Position.x[eid], Position.y[eid], Position.z[eid], 0, y, 0, w])
  }

  // Rapier keeps no state of its own here. Each move first puts the colliders where the components say.
  const physics = new RAPIER.World({ x: 0, y: 0, z: 0 })
  physics.createCollider(RAPIER.ColliderDesc.trimesh(level.positions, level.indices))
  const deck = physics.createCollider(RAPIER.ColliderDesc.cuboid(...DECK))
  const capsule = physics.createCollider(RAPIER.ColliderDesc.capsule(0.6, 0.3))
  const controller = physics.createCharacterController(0.02)

  /** Walks a player by one input, with the ferry standing still. Returns whether the player fell and was sent back. */
  function move(eid: number, input: InputOf<typeof protocol>, ferry: number | undefined): boolean {
    deck.setTranslation(ferry === undefined ? { x: 0, y: -100, z: 0 } : placeOf(ferry))
    if (ferry !== undefined) deck.setRotation(turnOf(ferry))
    capsule.setTranslation(placeOf(eid))
    physics.step() // Queries see a collider's new place only after a step.

    const { forward, right, jump, yaw } = input
    const pace = SPEED / TICK_RATE / Math.max(Math.hypot(forward, right), 1)
    const climb = (Player.isGrounded[eid] ? jump * JUMP_SPEED : Player.climb[eid]) - GRAVITY / TICK_RATE
    controller.computeColliderMovement(capsule, {
      x: pace * (right * Math.cos(yaw) - forward * Math.sin(yaw)),
      y: climb / TICK_RATE,
      z: -pace * (forward * Math.cos(yaw) + right * Math.sin(yaw)),
    })
    const step = controller.computedMovement()
    setPlace(eid, { x: Position.x[eid] + step.x, y: Position.y[eid] + step.y, z: Position.z[eid] + step.z })
    Heading.yaw[eid] = yaw
    Player.isGrounded[eid] = Number(climb < 0 && controller.computedGrounded())
    Player.climb[eid] = Player.isGrounded[eid] ? 0 : climb
    if (Position.y[eid] > PIT_Y) return false
    setPlace(eid, START)
    Player.climb[eid] = 0
    return true
  }

  return { components: { Position, Heading, Player, Ferry: {} }, placeOf, setPlace, write, move }
}
