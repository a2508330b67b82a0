import { Group, type Object3D, type Vector3 } from 'three'
import { BLAST } from '../../shared/weapons.ts'
import { createGlow } from './props.ts'

/** Balls of fire where rockets have struck. */
export interface Blasts {
  object: Group
  add: (point: Vector3) => void
  update: (frameMs: number) => void
}

const POOL = 8
const FADE_MS = 450
/** A ball is drawn up to this many metres nearer than its blast, so that the wall does not cut it in half. */
const CLEARANCE = 3

/** Makes a pool of fireballs, of which the oldest is reused. */
export function createBlasts(camera: Object3D): Blasts {
  const balls = Array.from({ length: POOL }, () => ({ sprite: createGlow(0xff8a3c, 0), strength: 0 }))
  let next = 0
  return {
    object: new Group().add(...balls.map(({ sprite }) => sprite)),
    add(point) {
      const towardsCamera = camera.position.clone().sub(point)
      towardsCamera.setLength(Math.min(CLEARANCE, towardsCamera.length() / 2))
      balls[next].sprite.position.addVectors(point, towardsCamera)
      balls[next].strength = 1
      next = (next + 1) % POOL
    },
    update(frameMs) {
      for (const ball of balls) {
        const { sprite, strength } = ball
        sprite.visible = strength > 0
        sprite.material.opacity = strength
        sprite.scale.setScalar(BLAST.radius * (1.5 - strength))
        ball.strength -= frameMs / FADE_MS
      }
    },
  }
}
