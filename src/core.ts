export { createRewindCore } from './api/create.ts'
export type { TrackOptions } from './api/entities.ts'
export type { CastOptions, CatchUpOptions, OverlapOptions, QueryFilter } from './api/queries.ts'
export type { RewindCore, System } from './api/types.ts'
export { type Clock, createVirtualClock, type VirtualClock } from './clock.ts'
export { type Arsenal, createArsenal } from './combat/arsenal.ts'
export type { Counters } from './combat/counters.ts'
export type { Fairness } from './combat/fairness.ts'
export type { Aim, DeniedHit, Impact, Rejection, ShotHit, ShotResult, WallHit } from './combat/shot.ts'
export type { CheckedShot } from './combat/state.ts'
export type { SpreadShot, WeaponOptions, WeaponSpec } from './combat/weapon.ts'
export type { BoneHistory } from './components/BoneHistory.ts'
export type { Hitbox } from './components/Hitbox.ts'
export type { PingStat } from './components/PingStat.ts'
export type { Weapon } from './components/Weapon.ts'
export type { Quat, Vec3, Vec3Like } from './geometry/vector.ts'
export { type LoopOptions, runTicks } from './loop.ts'
export type { ResolvedOptions, RewindOptions } from './options.ts'
export type { BonePose, Shift } from './query/body.ts'
export type { Hit } from './query/cast.ts'
export type { Flight } from './query/flight.ts'
export type { Occluder, Wall } from './query/scene.ts'
export * from './rig/clips/index.ts'
export type { BoxHitbox, CapsuleHitbox, PoseWriter, Rig, RigHitbox, RigJson, SphereHitbox } from './rig/format.ts'
export { type HumanoidOptions, humanoid } from './rig/humanoid.ts'
export {
  type Columns,
  poseFrom2D,
  poseFromColumns,
  poseFromMatrices,
  poseFromNodes,
  poseFromObject3D,
  poseFromVectors,
  type SceneNode,
} from './rig/writers.ts'
export type { Sight } from './timing/sight.ts'
export type { Clamp, View } from './timing/view.ts'
export type { LevelWall } from './walls/first-wall.ts'
export type { LevelMesh, LevelOptions } from './walls/level.ts'
export type { WallBox, WallMesh } from './walls/shapes.ts'
export { createWalls, type Walls } from './walls/walls.ts'
