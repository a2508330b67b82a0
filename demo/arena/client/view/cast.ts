// Dresses the figures of a picture and puts them, with its props, into a scene.
import {
  CanvasTexture,
  GreaterDepth,
  Group,
  Mesh,
  MeshBasicMaterial,
  MeshLambertMaterial,
  type Object3D,
  PlaneGeometry,
  SkinnedMesh,
  Sprite,
  SpriteMaterial,
  SRGBColorSpace,
  type Vector3,
} from 'three'
import { walls } from '../../shared/level.ts'
import { FULL_HEALTH } from '../../shared/weapons.ts'
import type { Figure, Picture } from '../game/figures.ts'
import { glow, paintCanvas } from './canvas.ts'
import { createProps } from './props.ts'

/** All that moves. */
export interface Cast {
  object: Group
  /** Shows a picture whose figures have just been posed. A figure with no name gets no tag. `isXRay` is the wall-hack. */
  show: (picture: Picture, nameOf: (eid: number) => string | undefined, isXRay: boolean, frameMs: number) => void
  /** Frees the models that it has shown. Until then each is kept, as fog takes figures away and brings them back. */
  clear: () => void
}

interface Actor {
  group: Group
  /** The meshes whose colour tells a bot from a player. */
  skins: SkinnedMesh[]
  /** Copies of them that show only through walls. */
  ghosts: SkinnedMesh[]
  shadow: Mesh
  tag: Sprite
  /** What the tag shows now. */
  caption: string
  deadMs: number
}

const SKIN = {
  bot: new MeshLambertMaterial({ color: 0x4fe0b5 }),
  player: new MeshLambertMaterial({ color: 0xd59bff }),
  shielded: new MeshLambertMaterial({ color: 0x8891a3 }),
  joints: new MeshLambertMaterial({ color: 0x232833 }),
}
const GHOST = new MeshBasicMaterial({ color: 0xff9d3c, depthFunc: GreaterDepth, depthWrite: false })
/** Ghosts are drawn after the level and before the bodies, so that only the level counts as hiding them. */
const RENDER_ORDER = { ghost: 3, body: 4 }
const SHADOW = new Mesh(
  new PlaneGeometry(1.3, 1.3).rotateX(-Math.PI / 2),
  new MeshBasicMaterial({
    map: new CanvasTexture(glow),
    color: 0x080a18,
    transparent: true,
    opacity: 0.55,
    depthWrite: false,
  }),
)
const FALL_MS = 350

/** An empty cast. */
export function createCast(): Cast {
  const props = createProps()
  const object = new Group().add(props.object)
  const actors = new Map<Object3D, Actor>()
  return {
    object,
    show(picture, nameOf, isXRay, frameMs) {
      const { figures } = picture
      const { Fighter } = picture.components
      props.show(picture)
      for (const [model, { group }] of actors) group.visible = figures.some((figure) => figure.model === model)
      for (const figure of figures) {
        const actor = actors.get(figure.model) ?? dress(figure, object)
        actors.set(figure.model, actor)
        const kind = Fighter.shielded[figure.eid] ? 'shielded' : figure.isBot ? 'bot' : 'player'
        for (const skin of actor.skins) skin.material = SKIN[kind]
        for (const ghost of actor.ghosts) ghost.visible = isXRay
        actor.tag.material.depthTest = !isXRay
        const { position } = figure.model
        const health = Fighter.health[figure.eid]
        actor.shadow.position.copy(position).setY(floorUnder(position) + 0.01)
        actor.tag.position.copy(position).setY(position.y + 2.15)
        writeTag(actor, health > 0 ? nameOf(figure.eid) : undefined, health, kind)
        // The dead cannot be hit, so their fall is the client's own affair.
        actor.deadMs = health > 0 ? 0 : actor.deadMs + frameMs
        figure.model.rotateX((-Math.PI / 2) * Math.min(1, actor.deadMs / FALL_MS) ** 2)
      }
    },
    clear() {
      for (const actor of actors.values()) dismiss(actor)
      actors.clear()
    },
  }
}

/** The height of the level's first surface below a figure's knees. */
const floorUnder = ({ x, y, z }: Vector3): number =>
  y + 0.5 - (walls.occluder([x, y + 0.5, z], [0, -1, 0], 10)?.distance ?? 0)

function dress({ model }: Figure, parent: Group): Actor {
  const skins: SkinnedMesh[] = []
  model.traverse((part) => {
    if (!(part instanceof SkinnedMesh)) return
    if (part.material.name.includes('Joints')) part.material = SKIN.joints
    else skins.push(part)
    part.renderOrder = RENDER_ORDER.body
    // The bounds are found once, so they must leave room for every other pose.
    part.computeBoundingSphere()
    if (part.boundingSphere) part.boundingSphere.radius *= 1.6
  })
  const ghosts = skins.map((skin) => {
    const ghost = Object.assign(skin.clone(), { material: GHOST, renderOrder: RENDER_ORDER.ghost })
    skin.parent?.add(ghost)
    return ghost
  })
  const tag = new Sprite(new SpriteMaterial({ sizeAttenuation: false, depthWrite: false }))
  tag.scale.set(0.24, 0.045, 1)
  const shadow = SHADOW.clone()
  const group = new Group().add(model, shadow, tag)
  parent.add(group)
  return { group, skins, ghosts, shadow, tag, caption: '', deadMs: 0 }
}

function dismiss({ group, tag }: Actor): void {
  group.removeFromParent()
  group.traverse((part) => part instanceof SkinnedMesh && part.skeleton.dispose())
  tag.material.map?.dispose()
  tag.material.dispose()
}

/** A name over a health bar, or over a warning that the fighter cannot be hurt. */
function writeTag(actor: Actor, name: string | undefined, health: number, kind: keyof typeof SKIN): void {
  const { tag } = actor
  tag.visible = name !== undefined
  if (name === undefined || actor.caption === `${kind} ${health} ${name}`) return
  actor.caption = `${kind} ${health} ${name}`
  const canvas = paintCanvas(320, 60, (pen) => {
    Object.assign(pen, { font: '600 28px system-ui, sans-serif', textAlign: 'center', fillStyle: '#eef1f7' })
    pen.fillText(name, 160, 28, 310)
    if (kind === 'shielded') return pen.fillText('cannot be hurt', 160, 56)
    pen.fillStyle = '#10131acc'
    pen.fillRect(110, 44, 100, 8)
    pen.fillStyle = SKIN[kind].color.getStyle()
    pen.fillRect(110, 44, (100 * health) / FULL_HEALTH, 8)
  })
  tag.material.map?.dispose()
  tag.material.map = Object.assign(new CanvasTexture(canvas), { colorSpace: SRGBColorSpace, generateMipmaps: false })
}
