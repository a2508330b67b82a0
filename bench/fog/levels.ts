// Levels as an artist would export them: open, overlapping, turned off the axes, and full of gaps. Metres, with y up.
import { readFile } from 'node:fs/promises'
import { basename } from 'node:path'
import { readLevel } from 'bitecs-rewind/gltf'
import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'
import {
  BoxGeometry,
  BufferAttribute,
  BufferGeometry,
  CylinderGeometry,
  IcosahedronGeometry,
  PlaneGeometry,
  TorusGeometry,
} from 'three'
import { MeshBVH } from 'three-mesh-bvh'

/** Seeded numbers from `low` to `high`. */
export type Between = (low: number, high: number) => number

export function seeded(seed: number): Between {
  const generator = xoroshiro128plus(seed)
  generator.jump()
  return (low, high) => low + (high - low) * uniformFloat64(generator)
}

export interface Level {
  name: string
  /** Nine numbers a triangle. */
  positions: Float32Array
  /** What the players walk by and the oracle sees by. The fog never uses it. */
  bvh: MeshBVH
}

function levelOf(name: string, parts: BufferGeometry[]): Level {
  const positions = Float32Array.from(
    parts.flatMap((part) => [...(part.index ? part.toNonIndexed() : part).attributes.position.array]),
  )
  const geometry = new BufferGeometry().setAttribute('position', new BufferAttribute(positions, 3))
  return { name, positions, bvh: new MeshBVH(geometry) }
}

/** Any glTF level, scaled to suit a player who is 1.8 m tall. */
export async function loadLevel(path: string, scale: number): Promise<Level> {
  const parts = (await readLevel(await readFile(path))).map(({ positions, indices }) =>
    new BufferGeometry()
      .setAttribute('position', new BufferAttribute(Float32Array.from(positions), 3))
      .setIndex(indices ? Array.from(indices) : null)
      .scale(scale, scale, scale),
  )
  return levelOf(basename(path), parts)
}

/** A box that stands on `y`. */
const block = (width: number, height: number, depth: number, x: number, y: number, z: number): BufferGeometry =>
  new BoxGeometry(width, height, depth).translate(x, y + height / 2, z)

const ROOM = 10
const ROOMS = 5
const STOREY = 3.6

/** A wall along x, a room long: whole, or with a doorway, a window, an arrow slit or a row of railings in it. */
function roomWall(between: Between, isOuter: boolean): BufferGeometry[] {
  const kind = isOuter ? 0 : between(0, 1)
  if (kind < 0.12) return [new PlaneGeometry(ROOM + 0.2, 2 * STOREY, 3, 2).translate(0, STOREY, 0)]
  const [width, sill, lintel] =
    kind < 0.72 ? [between(1.8, 3), 0, 2.7] : kind < 0.84 ? [1.4, 1.1, 2.1] : kind < 0.92 ? [0.15, 1, 2.4] : [3, 0, 3]
  const middle = between(-2.5, 2.5)
  const [left, right] = [middle - width / 2 + ROOM / 2, ROOM / 2 - middle - width / 2]
  const parts = [
    block(left, STOREY, 0.3, (left - ROOM) / 2, 0, 0),
    block(right, STOREY, 0.3, (ROOM - right) / 2, 0, 0),
    block(width + 0.4, STOREY - lintel, 0.36, middle, lintel, 0),
  ]
  if (sill > 0) parts.push(block(width + 0.2, sill, 0.4, middle, 0, 0))
  for (let x = -1.25; kind >= 0.92 && x < 1.5; x += 0.25) parts.push(block(0.12, 3, 0.06, middle + x, 0, 0))
  return parts
}

/** What stands in a room: a ramp or stairs to a gallery, round pillars, or crates. */
function furniture(between: Between): BufferGeometry[] {
  const kind = between(0, 1)
  const gallery = block(5, 0.2, 2.2, 0, 2.2, -2.6)
  if (kind < 0.15) return [gallery, new BoxGeometry(1.8, 0.2, 5.2).rotateX(0.48).translate(1.4, 1.1, 0.8)]
  if (kind < 0.3)
    return [gallery, ...Array.from({ length: 10 }, (_, at) => block(1.8, 0.24, 0.5, 1.4, 0.24 * at, 2.6 - 0.44 * at))]
  if (kind < 0.55)
    return [-2, 2].map((x) => new CylinderGeometry(0.6, 0.7, STOREY, 14, 1, true).translate(x, STOREY / 2, x))
  return Array.from({ length: 3 }, () =>
    block(between(1, 2), between(0.8, 2.2), 1.2, between(-3, 3), -0.05, between(-3, 3)).rotateY(between(0, 6)),
  )
}

/** Indoors: 25 rooms, half of them open to the sky. */
export function fort(seed = 1): Level {
  const between = seeded(seed)
  const side = ROOM * ROOMS
  const parts: BufferGeometry[] = [
    new PlaneGeometry(side, side, 7, 7).rotateX(-Math.PI / 2).translate(side / 2, 0, side / 2),
  ]
  for (let row = 0; row <= ROOMS; row++) {
    for (let column = 0; column < ROOMS; column++) {
      const [along, across, isOuter] = [(column + 0.5) * ROOM, row * ROOM, row % ROOMS === 0]
      for (const part of roomWall(between, isOuter)) parts.push(part.translate(along, 0, across))
      for (const part of roomWall(between, isOuter)) parts.push(part.rotateY(Math.PI / 2).translate(across, 0, along))
      if (row === ROOMS) continue
      const inside = furniture(between)
      if (between(0, 1) < 0.5) inside.push(new PlaneGeometry(ROOM, ROOM).rotateX(Math.PI / 2).translate(0, 4.6, 0))
      for (const part of inside) parts.push(part.translate(along, 0, across + ROOM / 2))
    }
  }
  return levelOf(
    'fort',
    parts.map((part) => part.rotateY(0.3)),
  )
}

/** Outdoors: rolling ground, with boulders, arches, leaning slabs and low walls sunk into it. */
export function quarry(seed = 1): Level {
  const between = seeded(seed)
  const heightAt = (x: number, z: number): number =>
    1.3 * Math.sin(x / 5) * Math.cos(z / 6) + 0.6 * Math.sin((x + z) / 3.5)
  const ground = new PlaneGeometry(56, 56, 28, 28).rotateX(-Math.PI / 2)
  const { position } = ground.attributes
  for (let at = 0; at < position.count; at++) position.setY(at, heightAt(position.getX(at), position.getZ(at)))
  const kinds = [
    () => new IcosahedronGeometry(1, 1).scale(between(2, 4.5), between(3, 6), between(2, 3.5)),
    () => new BoxGeometry(between(6, 12), between(7, 11), 0.6).rotateX(between(-0.2, 0.2)),
    () => new BoxGeometry(between(4, 8), between(2.5, 4), 0.5),
    () => new TorusGeometry(2.8, 0.9, 5, 7, Math.PI).translate(0, -0.4, 0),
  ]
  const props = Array.from({ length: 44 }, (_, index) => {
    const [x, z] = [between(-25, 25), between(-25, 25)]
    return kinds[index % kinds.length]().rotateY(between(0, 6)).translate(x, heightAt(x, z), z)
  })
  return levelOf('quarry', [ground, ...props])
}
