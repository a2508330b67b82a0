export type { Projectile } from './projectiles.ts'
export { createShooter, type PredictedShot, type Shooter, type ShooterOptions } from './shooter.ts'
export type { Targets } from './targets.ts'
