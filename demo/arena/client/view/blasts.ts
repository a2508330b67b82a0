import { Group, type Vector3 } from 'three'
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

/** Makes a pool of fireballs, of which the oldest is reused. */
export function createBlasts(): Blasts {
  const balls = Array.from({ length: POOL }, () => ({ sprite: createGlow(0xff8a3c, 0), strength: 0 }))
  let next = 0
  return {
    object: new Group().add(...balls.map(({ sprite }) => sprite)),
    add(point) {
      balls[next].sprite.position.copy(point)
      balls[next].strength = 1
      next = (next + 1) % POOL
    },
    update(frameMs) {
      for (const ball of balls) {
        const { sprite, strength } = ball
        sprite.visible = strength > 0
        sprite.material.opacity = strength
        sprite.scale.setScalar(BLAST.radius * (2 - strength))
        ball.strength -= frameMs / FADE_MS
      }
    },
  }
}
