import { createWorld, query } from 'bitecs'
import type { Aim } from 'bitecs-rewind'
import { createNetClient, type NetClient, type Verdict } from 'bitecs-rewind/net'
import { createPilot } from './pilot.ts'
import { createRandom, type Random } from './random.ts'
import { type Controls, createState, eyeOf, HEAD_HEIGHT, move, protocol, type State } from './rules.ts'

/** What is on a bot's screen as it aims. Entities have its client's ids. */
export interface Screen {
  state: State
  self: number
  others: number[]
  /** The one of `others` to shoot at. */
  target: number
}

/** How a bot plays. */
export interface BotOptions {
  seed?: number
  now?: () => number
  /** The mean time from one shot to the next. Default 500. */
  fireGapMs?: number
  /** Whether it may fire now. Default: always. */
  mayFire?: () => boolean
  /** Picks a ray, or none to try again on the next frame. Default: at the head of a rigid `humanoid`. */
  aim?: (screen: Screen, random: Random) => Aim | undefined
  onFire?: (shot: number, screen: Screen, aim: Aim) => void
  onVerdict?: (verdict: Verdict) => void
}

/** A real client, with a pilot at the controls. Connect it, and call `client.update` for each frame. */
export interface Bot {
  client: NetClient<keyof Controls>
  state: State
}

/** A shot comes up to this share of the gap early or late. */
const FIRE_SCATTER = 0.05

function aimAtHead({ state, self, target }: Screen): Aim {
  const { x, y, z } = state.Position
  const origin = eyeOf(state, self)
  return { origin, direction: [x[target] - origin[0], y[target] + HEAD_HEIGHT - origin[1], z[target] - origin[2]] }
}

/** Any of `others` on the far side of the ring, or else any at all. */
export function pickTarget({ Position }: State, self: number, others: number[], random: Random): number | undefined {
  const { x, z } = Position
  const opposite = others.filter((eid) => x[eid] * x[self] + z[eid] * z[self] < 0)
  const targets = opposite.length > 0 ? opposite : others
  return targets.at(Math.floor(random(0, targets.length)))
}

/** Makes a bot. It knows only what its client wrote into its own world, and fires at the frame on screen. */
export function createBot(options: BotOptions = {}): Bot {
  const { seed = 1, now = (): number => performance.now(), fireGapMs = 500, aim = aimAtHead, onVerdict } = options
  const world = createWorld()
  const state = createState()
  const random = createRandom(seed)
  const pilot = createPilot(random)
  const tickMs = (): number => 1000 / client.tickRate
  const client: Bot['client'] = createNetClient(world, {
    protocol,
    components: state,
    now,
    onVerdict,
    predict: {
      controls: () => (client.entity === undefined ? IDLE : pilot(state, client.entity, tickMs())),
      move: (eid, controls) => move(state, eid, controls, tickMs()),
      shoot,
    },
  })
  let fireAtMs: number | undefined

  function shoot(self: number): void {
    if (options.mayFire?.() === false) return
    fireAtMs ??= now() + random(0, fireGapMs)
    if (now() < fireAtMs) return
    const others = Array.from(query(world, [state.Position])).filter((eid) => eid !== self)
    const target = pickTarget(state, self, others, random)
    if (target === undefined) return
    const screen = { state, self, others, target }
    const ray = aim(screen, random)
    if (!ray) return
    const shot = client.fire(ray)
    options.onFire?.(shot, screen, ray)
    // Half a frame early, since a shot waits for the next frame.
    fireAtMs = now() + fireGapMs * random(1 - FIRE_SCATTER, 1 + FIRE_SCATTER) - 8
  }
  return { client, state }
}

const IDLE: Controls = { strafe: 0, turn: 0, pitch: 0, lean: 0, crouch: 0, jump: 0, gait: 0 }
