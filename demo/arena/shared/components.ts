import { type AnimationComponent, createAnimation } from 'bitecs-rewind'
import { moves } from './pose.ts'

/** More than the players, the bots and the door. bitecs reuses ids, so none grows past this. */
export const MAX_ENTITIES = 64

type Columns<Key extends string> = Record<Key, Float64Array>

const columns = <Key extends string>(...keys: Key[]): Columns<Key> =>
  Object.fromEntries(keys.map((key) => [key, new Float64Array(MAX_ENTITIES)])) as Columns<Key>

/** What the server replicates. Each side has a set of its own. */
export interface Components {
  /** Of the feet, in metres. */
  Position: Columns<'x' | 'y' | 'z'>
  /** In metres a second. */
  Motion: Columns<'x' | 'y' | 'z' | 'grounded'>
  /** In radians, as for a three.js camera: yaw 0 faces -Z. */
  Look: Columns<'yaw' | 'pitch'>
  /** Where the legs face, and how far the torso is turned from them, in radians. */
  Gait: Columns<'heading' | 'twist'>
  Animation: AnimationComponent
  Fighter: Columns<'health'>
  Bot: object
  Door: object
}

/** Makes an empty set of components. */
export const createComponents = (): Components => ({
  Position: columns('x', 'y', 'z'),
  Motion: columns('x', 'y', 'z', 'grounded'),
  Look: columns('yaw', 'pitch'),
  Gait: columns('heading', 'twist'),
  Animation: createAnimation(moves, MAX_ENTITIES),
  Fighter: columns('health'),
  Bot: {},
  Door: {},
})
