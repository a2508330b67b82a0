// What moves besides the fighters: the door, the lift, the launcher on the gallery, and rockets.
import { AdditiveBlending, CanvasTexture, Group, type Object3D, Sprite, SpriteMaterial } from 'three'
import { readVector } from '../../shared/components.ts'
import { LAUNCHER, WEAPONS } from '../../shared/weapons.ts'
import type { Picture } from '../game/figures.ts'
import { glow } from './canvas.ts'
import { createWeaponModel } from './gun.ts'
import { createDoor, createLift } from './scenery.ts'

/** The props of one scene. */
export interface Props {
  object: Group
  show: (picture: Picture) => void
}

const GLOW = new CanvasTexture(glow)
const PICKUP = { height: 1, scale: 0.04, turnMs: 600 }

/** A ball of light, `size` metres across. */
export function createGlow(color: number, size: number): Sprite {
  const sprite = new Sprite(new SpriteMaterial({ map: GLOW, color, blending: AdditiveBlending, depthWrite: false }))
  sprite.scale.setScalar(size)
  return sprite
}

function createPickup(): Group {
  const parts = [createWeaponModel(WEAPONS.indexOf(LAUNCHER)), createGlow(0x8a4a1c, 1.6)]
  parts[0].scale.setScalar(PICKUP.scale)
  for (const part of parts) part.position.y = PICKUP.height
  return new Group().add(...parts)
}

/** Makes one of each prop, and more rockets as they are needed. */
export function createProps(): Props {
  const [door, lift, pickup] = [createDoor(), createLift(), createPickup()]
  const object = new Group().add(door, lift, pickup)
  const rockets: Sprite[] = []
  return {
    object,
    show(picture) {
      const place = (model: Object3D, eid: number | undefined): void => {
        model.visible = eid !== undefined
        if (eid !== undefined) model.position.copy(readVector(picture.components.Position, eid))
      }
      place(door, picture.door)
      place(lift, picture.lift)
      place(pickup, picture.pickup)
      pickup.rotation.y = performance.now() / PICKUP.turnMs
      while (rockets.length < picture.rockets.length) {
        const rocket = createGlow(0xffb070, 0.5)
        rockets.push(rocket)
        object.add(rocket)
      }
      for (const [index, rocket] of rockets.entries()) place(rocket, picture.rockets[index])
    },
  }
}
