// The weapon in the player's hands.
import {
  AdditiveBlending,
  BoxGeometry,
  CanvasTexture,
  Group,
  type Material,
  Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  Sprite,
  SpriteMaterial,
  Vector3,
} from 'three'
import { glow } from './canvas.ts'

/** A child for the camera. */
export interface Gun {
  object: Group
  /** Flashes and recoils. Returns where the muzzle is in the world. */
  fire: () => Vector3
  update: (weapon: number, isReloading: boolean, frameMs: number) => void
}

const STEEL = new MeshLambertMaterial({ color: 0x39404f })
const SHELL = new MeshLambertMaterial({ color: 0x9aa3b5 })
const WOOD = new MeshLambertMaterial({ color: 0x9a6f4c })
const LAMP = new MeshBasicMaterial({ color: 0x5fe3c0 })

/** A box, by its material, its size and its middle, in centimetres. */
type Part = [Material, [number, number, number], [number, number, number]]

/** In the order of `WEAPONS`. */
const MODELS: Part[][] = [
  [
    [SHELL, [3, 3.6, 16], [0, 0, -3]],
    [STEEL, [2.2, 2.8, 10], [0, -0.8, 10]],
    [STEEL, [2.4, 2.6, 9], [0, -0.2, -15]],
    [STEEL, [1.1, 1.1, 9], [0, 0.2, -23]],
    [STEEL, [1.4, 0.6, 12], [0, 2.1, -3]],
    [STEEL, [0.4, 1.6, 0.8], [0, 1.8, -18]],
    [STEEL, [2, 8, 3.6], [0, -5, -4]],
    [LAMP, [3.1, 0.3, 10], [0, 0.6, -3]],
  ],
  [
    [STEEL, [4, 3.8, 13], [0, -0.4, 4]],
    [SHELL, [1.7, 1.7, 25], [-1, 0.6, -14]],
    [SHELL, [1.7, 1.7, 25], [1, 0.6, -14]],
    [WOOD, [4.4, 2.4, 13], [0, -1.3, -11]],
    [LAMP, [0.4, 0.6, 0.6], [0, 1.7, -25]],
  ],
  [
    [SHELL, [5, 5, 34], [0, 0, -6]],
    [STEEL, [6.2, 6.2, 4], [0, 0, -22]],
    [STEEL, [6, 6, 3], [0, 0, 10]],
    [STEEL, [2, 7, 3], [0, -5.5, -2]],
    [LAMP, [5.2, 0.5, 14], [0, 0.8, -6]],
  ],
]
const REST = new Vector3(0.17, -0.155, -0.45)
const RECOIL_MS = 70

/** One of `WEAPONS`, in centimetres. */
export const createWeaponModel = (weapon: number): Group =>
  new Group().add(
    ...MODELS[weapon].map(
      ([material, size, middle]) => new Mesh(new BoxGeometry(...size).translate(...middle), material),
    ),
  )

/** Makes every weapon, of which one shows at a time. */
export function createGun(): Gun {
  const models = MODELS.map((_, weapon) => createWeaponModel(weapon))
  const flash = new Sprite(
    new SpriteMaterial({ map: new CanvasTexture(glow), color: 0xffb070, blending: AdditiveBlending }),
  )
  flash.position.z = -30
  const object = new Group().add(...models, flash)
  object.scale.setScalar(0.01)
  let recoil = 0
  let lowered = 0

  return {
    object,
    fire() {
      recoil = 1
      return flash.getWorldPosition(new Vector3())
    },
    update(weapon, isReloading, frameMs) {
      if (!models[weapon].visible) lowered = 1
      if (isReloading) lowered = Math.max(lowered, 0.5)
      for (const [index, model] of models.entries()) model.visible = index === weapon
      flash.scale.setScalar(recoil > 0.5 ? 11 * recoil : 0)
      object.position.set(REST.x, REST.y - 0.15 * lowered, REST.z + 0.025 * recoil)
      object.rotation.set(0.05 * recoil, 0.03, 0)
      // Faded after it is shown, so that even the slowest frame has the flash.
      recoil *= Math.exp(-frameMs / RECOIL_MS)
      lowered *= Math.exp(-frameMs / (2 * RECOIL_MS))
    },
  }
}
