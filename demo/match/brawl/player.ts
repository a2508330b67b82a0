import { createWorld, query } from 'bitecs'
import { type Aim, poseFromClips } from 'bitecs-rewind'
import { type Clock, createNetClient, type NetClient, type Verdict } from 'bitecs-rewind/net'
import { createShooter } from 'bitecs-rewind/shooter'
import { Vector3 } from 'three'
import { rig } from '../../character/mannequin.ts'
import { skeleton } from '../../character/server.ts'
import { pickTarget } from '../../shooter/bot.ts'
import { createPilot } from '../../shooter/pilot.ts'
import type { Random } from '../../shooter/random.ts'
import { controlsOf, eyeOf } from '../../shooter/rules.ts'
import { aimAt, type Figure, headPoint, isClear } from '../aim.ts'
import { figureOf } from '../figure.ts'
import { type Command, createState, move, occluder, PILLARS, protocol, type Style, WEAPONS } from './rules.ts'

/** A shot that met a head on its shooter's screen. */
export interface ScreenHit {
  id: number
  style: Style
  /** The numbers of the shooter's life and the target's, as they were on screen. */
  life: number
  targetLife: number
  /** Where the crosshair was on the head. */
  point: Vector3
  target: Figure
  /** The target, and every other living player but the shooter. */
  figures: Figure[]
  verdict?: Verdict
  /** Whether that verdict was a headshot on that player. */
  isConfirmed?: boolean
}

/** Where players report. */
export interface Scorer {
  isOpen: boolean
  onFire(shot: ScreenHit): void
}

/** A third-person camera is this far behind the eye, to its right and above it, in metres. */
const CAMERA = { behind: 3, right: 0.6, above: 0.4 }
const UP = new Vector3(0, 1, 0)
const DASHES_PER_SECOND = 0.5
const SWAP_GAP_MS = [1500, 4500] as const

function cameraOf(eye: Vector3, target: Figure): Vector3 {
  const ahead = target.bounds.center.clone().sub(eye).normalize()
  const right = ahead.clone().cross(UP).normalize()
  return eye
    .clone()
    .addScaledVector(ahead, -CAMERA.behind)
    .addScaledVector(right, CAMERA.right)
    .addScaledVector(UP, CAMERA.above)
}

/** Makes a player who fires at heads whenever its weapon is ready, until it sees itself dead. */
export function createPlayer(style: Style, scorer: Scorer, clock: Clock, random: Random): NetClient {
  const world = createWorld()
  const state = createState()
  const { Life } = state
  const awaited = new Map<number, { shot: ScreenHit; serverEid: number | undefined }>()
  const living = (): number[] => Array.from(query(world, [state.Position])).filter((eid) => Life.isDead[eid] === 0)
  const tickMs = (): number => 1000 / client.tickRate
  const send = (command: Command): void => client.send(command)
  let pilot = createPilot(random)
  let life = -1
  let swapAtMs = 0

  const client: NetClient = createNetClient(world, {
    protocol,
    components: state,
    now: clock.now,
    predict: {
      controls: () => ({
        ...pilot(state, client.entity ?? 0, tickMs()),
        dash: Number(random(0, 1000) < DASHES_PER_SECOND * tickMs()),
      }),
      move: (eid, controls) => move(state, eid, controls, tickMs()),
      shoot(self) {
        if (Life.number[self] !== life) beginLife(self)
        if (!scorer.isOpen || Life.isDead[self] === 1) return
        tendWeapons()
        if (clock.now() >= arsenal.readyAt) shootAtHead(self)
      },
    },
    onVerdict(verdict) {
      const { shot, serverEid } = awaited.get(verdict.shot) ?? {}
      if (!shot) return
      awaited.delete(verdict.shot)
      shot.verdict = verdict
      shot.isConfirmed = verdict.hits.some(
        ({ entity = -1, zone }) => zone === 'head' && client.toServer(entity) === serverEid,
      )
    },
  })
  const write = poseFromClips(rig, skeleton, controlsOf(state))
  const shooter = createShooter(client, { weapons: WEAPONS, occluder, targets: [{ rig, write, entities: living }] })
  const { arsenal } = shooter

  function beginLife(self: number): void {
    life = Life.number[self]
    pilot = createPilot(random)
    arsenal.reset()
  }

  function tendWeapons(): void {
    if (clock.now() >= swapAtMs) {
      arsenal.select(1 - arsenal.held)
      send({ select: arsenal.held })
      swapAtMs = clock.now() + random(...SWAP_GAP_MS)
    }
    if (arsenal.ammo === 0 && arsenal.reload(clock.now())) send({ reload: true })
  }

  function fire(aim: Aim): number | undefined {
    if (style.predictsHits) return shooter.fire(aim).at(0)?.shot
    return arsenal.fire(clock.now()) ? client.fire(aim) : undefined
  }

  function shootAtHead(self: number): void {
    const others = living().filter((eid) => eid !== self)
    const targetEid = pickTarget(state, self, others, random)
    if (targetEid === undefined) return
    const figures = others.map((eid) => figureOf(state, eid))
    const target = figures[others.indexOf(targetEid)]
    const eye = new Vector3(...eyeOf(state, self))
    const ray = aimAt(target, 'head', style.isThirdPerson ? cameraOf(eye, target) : eye, random)
    if (!isClear(ray, target, 'head', { figures, walls: PILLARS })) return
    const id = fire({ origin: ray.origin.toArray(), direction: ray.direction.toArray() })
    if (id === undefined) return
    const shot = { id, style, life, targetLife: Life.number[targetEid], point: headPoint(target, ray), target, figures }
    awaited.set(id, { shot, serverEid: client.toServer(targetEid) })
    scorer.onFire(shot)
  }
  return client
}
