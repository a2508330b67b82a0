// A player who follows a head with its crosshair, and fires along its own look whenever that is on the head.
import { createWorld, query } from 'bitecs'
import { type Clock, createNetClient, type NetClient } from 'bitecs-rewind/net'
import { Ray, Vector3 } from 'three'
import { pickTarget } from '../../shooter/bot.ts'
import { createPilot } from '../../shooter/pilot.ts'
import type { Random } from '../../shooter/random.ts'
import { bearingOf, type Controls, createState, eyeOf, move, protocol, type State } from '../../shooter/rules.ts'
import { headOf, isClear } from '../aim.ts'
import { figureOf } from '../figure.ts'

/** A shot as its killer fired it, with the server's id for its target. */
export interface AimedShot {
  ray: Ray
  target: number
}

/** A client, and its shots by number. */
export interface Killer {
  client: NetClient
  shots: Map<number, AimedShot>
}

const FIRE_GAP_MS = [150, 250] as const
/** The crosshair strays this far from the middle of the head, which is past its outline, and moves on this often. */
const STRAY = 0.15
const STRAY_MS = 80
const IDLE: Controls = { strafe: 0, turn: 0, pitch: 0, lean: 0, crouch: 0, jump: 0, gait: 0 }

const directionOf = (yaw: number, pitch: number): Vector3 =>
  new Vector3().setFromSphericalCoords(1, Math.PI / 2 - pitch, yaw)

/** The ray of a camera that a page places by an entity's replicated fields. */
export const cameraOf = (state: State, eid: number): Ray =>
  new Ray(new Vector3(...eyeOf(state, eid)), directionOf(state.Look.yaw[eid], state.Look.pitch[eid]))

/** Makes a killer. It runs, jumps and leans as the match's other players do. */
export function createKiller(clock: Clock, random: Random): Killer {
  const world = createWorld()
  const state = createState()
  const pilot = createPilot(random)
  const shots = new Map<number, AimedShot>()
  const tickMs = (): number => 1000 / client.tickRate
  /** From the middle of the target's body to the crosshair. */
  const offset = new Vector3()
  /** As on a page, the camera is turned by the latest controls, and stands where the player is drawn. */
  let look = new Vector3(0, 0, 1)
  let target: number | undefined
  let [strayAt, fireAt] = [0, 0]
  const client: NetClient<keyof Controls> = createNetClient(world, {
    protocol,
    components: state,
    now: clock.now,
    predict: {
      controls: () => (client.entity === undefined ? IDLE : steer(client.entity)),
      move(eid, controls, _, isReplay) {
        move(state, eid, controls, tickMs())
        if (!isReplay) look = cameraOf(state, eid).direction
      },
      shoot,
    },
  })
  const othersOf = (self: number): number[] => Array.from(query(world, [state.Position])).filter((eid) => eid !== self)

  function steer(self: number): Controls {
    const controls = pilot(state, self, tickMs())
    target ??= pickTarget(state, self, othersOf(self), random)
    if (target === undefined) return controls
    const figure = figureOf(state, target)
    if (clock.now() >= Math.max(strayAt, fireAt - STRAY_MS)) {
      offset.set(random(-STRAY, STRAY), random(-STRAY, STRAY), random(-STRAY, STRAY))
      offset.add(headOf(figure)[0].bounds.center).sub(figure.bounds.center)
      strayAt = clock.now() + STRAY_MS
    }
    const { x, y, z } = figure.bounds.center.clone().add(offset).sub(cameraOf(state, self).origin).normalize()
    const turn = Math.atan2(x, z) - bearingOf(state, self) - Math.PI
    return { ...controls, turn: Math.atan2(Math.sin(turn), Math.cos(turn)), pitch: Math.asin(y) }
  }

  function shoot(self: number): void {
    if (target === undefined || clock.now() < fireAt) return
    const others = othersOf(self)
    const figures = others.map((eid) => figureOf(state, eid))
    const ray = new Ray(cameraOf(state, self).origin, look)
    if (!isClear(ray, figures[others.indexOf(target)], 'head', { figures, walls: [] })) return
    const shot = client.fire({ origin: ray.origin.toArray(), direction: ray.direction.toArray() })
    shots.set(shot, { ray, target: client.toServer(target) as number })
    fireAt = clock.now() + random(...FIRE_GAP_MS)
    target = undefined
  }

  return { client, shots }
}
