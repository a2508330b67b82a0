import { type AnimationComponent, createAnimation } from 'bitecs-rewind'
import { Vector3 } from 'three'
import { moves } from './pose.ts'

/** More than twice the fighters, machines and rockets, as a client has both sets at a cut. bitecs reuses ids. */
export const MAX_ENTITIES = 128

type Columns<Key extends string> = Record<Key, Float64Array>

const columns = <Key extends string>(...keys: Key[]): Columns<Key> =>
  Object.fromEntries(keys.map((key) => [key, new Float64Array(MAX_ENTITIES)])) as Columns<Key>

/** What the server replicates. Each side has a set of its own. */
export interface Components {
  /** Of the feet, in metres. */
  Position: Columns<'x' | 'y' | 'z'>
  /** In metres a second. `dashWait` is the ticks until the next dash. */
  Motion: Columns<'x' | 'y' | 'z' | 'grounded' | 'dashWait'>
  /** In radians, as for a three.js camera: yaw 0 faces -Z. */
  Look: Columns<'yaw' | 'pitch'>
  /** Where the legs face, and how far the torso is turned from them, in radians. */
  Gait: Columns<'heading' | 'twist'>
  Animation: AnimationComponent
  /** `weapon` is the one in hand. While `shielded` is 1, the fighter can neither hurt nor be hurt. */
  Fighter: Columns<'health' | 'weapon' | 'shielded'>
  Bot: object
  Door: object
  Lift: object
  Rocket: object
  Pickup: object
}

/** Makes an empty set of components. */
export const createComponents = (): Components => ({
  Position: columns('x', 'y', 'z'),
  Motion: columns('x', 'y', 'z', 'grounded', 'dashWait'),
  Look: columns('yaw', 'pitch'),
  Gait: columns('heading', 'twist'),
  Animation: createAnimation(moves, MAX_ENTITIES),
  Fighter: columns('health', 'weapon', 'shielded'),
  Bot: {},
  Door: {},
  Lift: {},
  Rocket: {},
  Pickup: {},
})

/** An entity's position or velocity, as a new vector. */
export const readVector = ({ x, y, z }: Components['Position'], eid: number): Vector3 =>
  new Vector3(x[eid], y[eid], z[eid])

/** Sets an entity's position or velocity. */
export function writeVector({ x, y, z }: Components['Position'], eid: number, vector: Vector3): void {
  x[eid] = vector.x
  y[eid] = vector.y
  z[eid] = vector.z
}
