// The whole client, apart from what it shows: start reading here. It needs no browser, so the tests play it too.
import { addEntity, createWorld, hasComponent, query } from 'bitecs'
import { type Aim, poseFromColumns, poseFromObject3D } from 'bitecs-rewind'
import { createNetClient, type EventHandlers, type NetClient, type NetClientOptions } from 'bitecs-rewind/net'
import { createShooter, type Shooter, type Targets } from 'bitecs-rewind/shooter'
import { Vector3 } from 'three'
import { rig } from '../../../character/mannequin.ts'
import type { Mannequin } from '../../../character/three.ts'
import { type Angles, aimOf, directionOf } from '../../shared/aim.ts'
import { createComponents } from '../../shared/components.ts'
import { walls } from '../../shared/level.ts'
import { DOOR, LIFT, type Machine } from '../../shared/machines.ts'
import { eyeOf, move } from '../../shared/movement.ts'
import {
  type ClientMessage,
  type Input,
  KEPT_SHOTS,
  NO_INPUT,
  protocol,
  type RoomRules,
  type Score,
  type ServerMessage,
  USUAL_RULES,
} from '../../shared/protocol.ts'
import { LAUNCHER, LAYER, WEAPONS } from '../../shared/weapons.ts'
import { createFigure, type Figure, type Picture } from './figures.ts'
import { aimHandsFree, createHandsFree } from './hands-free.ts'
import { restartTally, type Shot } from './shots.ts'

/** What the game tells the page. */
export interface Listener extends Pick<NetClientOptions, 'onImpact' | 'onWatchedShot' | 'onClose'> {
  /** At once, with what the shot hits on the screen. */
  onFire?: (shot: Shot) => void
  /** A round trip later. */
  onVerdict?: (shot: Shot) => void
  /** Others' shots, each in the frame that shows it being fired. */
  onEvent?: EventHandlers<typeof protocol.events>
  onMessage?: (message: ServerMessage) => void
}

/** One player's game. */
export interface Game {
  client: NetClient<keyof Input>
  shooter: Shooter
  /** The page writes the keys and the mouse here. */
  input: Record<keyof Input, number>
  isTriggerHeld: boolean
  isHandsFree: boolean
  /** The camera's place and direction: the player's own, or those of whomever the player is watching. */
  eye: Vector3
  look: Angles
  /** 0 while dead. */
  health: number
  picture: Picture
  scores: Score[]
  rules: RoomRules
  /** The player's bullets, oldest first. */
  shots: Shot[]
  send: (message: ClientMessage) => void
  /** Pulls the trigger at the frame on screen. */
  fire: () => void
  /** Asks to watch the next fighter, or to stop watching. */
  spectate: (isOn: boolean) => void
  reload: () => void
  /** Plays up to now. Draw `picture` after each call: shots are judged against it until the next. */
  frame: () => void
}

/** Makes a game. Hand `game.client.connect` a transport to join. */
export function createGame(mannequin: Mannequin, now: () => number, listener: Listener): Game {
  const world = createWorld()
  const components = createComponents()
  const { Position, Look, Fighter, Bot, Door, Lift, Rocket, Pickup } = components
  const handsFree = createHandsFree()
  const figures = new Map<number, Figure>()
  /** The fog takes fighters away and brings them back, so their models are kept for the next to appear. */
  const spareFigures: Figure[] = []
  /** Through the crosshair of the frame on screen. */
  let aim: Aim | undefined
  let [frameAt, frameMs] = [now(), 0]
  /** The server's ids for the player, and for whomever the player last asked to watch. */
  let you: number | undefined
  let spectated: number | undefined

  const client = createNetClient(world, {
    protocol,
    components: { ...components },
    now,
    predict: {
      controls: () => game.input,
      move: (eid, input, time) => move({ components, timeMs: time, lift: query(world, [Lift])[0] }, eid, input),
      obstacles: () => query(world, [Lift]),
      // It runs before anything moves, so a click is judged against the frame that it was aimed at.
      shoot: () => game.isTriggerHeld && fire(),
    },
    onAppear(eid) {
      if (!hasComponent(world, eid, Fighter)) return
      const isBot = hasComponent(world, eid, Bot)
      figures.set(eid, { ...(spareFigures.pop() ?? createFigure(mannequin, components, eid, isBot)), eid, isBot })
    },
    onDisappear(eid) {
      const figure = figures.get(eid)
      if (figure) spareFigures.push(figure)
      figures.delete(eid)
    },
    onEvent: listener.onEvent,
    onImpact: listener.onImpact,
    onWatchedShot: listener.onWatchedShot,
    onClose: listener.onClose,
    onVerdict(verdict) {
      const shot = updateShot(verdict.shot, { verdict })
      if (shot) listener.onVerdict?.(shot)
    },
    onMessage: (message) => readMessage(message as ServerMessage),
  })

  const coverOf = ({ rig }: Machine, tag: object): Targets => ({
    rig,
    write: poseFromColumns(Position),
    entities: () => query(world, [tag]),
    layers: LAYER.machine,
    cover: true,
  })
  // The server sends the weapons, and keeps their rounds in step.
  const shooter = createShooter(client, {
    occluder: walls.occluder,
    targets: [
      {
        rig,
        write: poseFromObject3D((eid) => (figures.get(eid) as Figure).model, rig.bones),
        entities: () => [...figures.keys()].filter((eid) => eid !== client.entity && Fighter.health[eid] > 0),
      },
      coverOf(DOOR, Door),
      coverOf(LIFT, Lift),
    ],
    spawnProjectile: () => addEntity(world, Position, Rocket),
  })
  const { arsenal } = shooter

  function fire(): void {
    if (!aim) return
    for (const fired of shooter.fire(aim)) {
      const picture = { ...game.picture, components: structuredClone(components) }
      const shot = { ...fired, firedAt: now(), frameMs, picture, counts: true }
      if (WEAPONS[shot.weapon] !== LAUNCHER && game.shots.push(shot) > KEPT_SHOTS) game.shots.shift()
      listener.onFire?.(shot)
    }
    if (arsenal.ammo === 0) game.reload()
  }

  function updateShot(number: number, news: Partial<Shot>): Shot | undefined {
    const found = game.shots.find(({ shot }) => shot === number)
    return found && Object.assign(found, news)
  }

  function readMessage(message: ServerMessage): void {
    if (message.type === 'judged') updateShot(message.shot, { judged: message })
    if (message.type === 'room') {
      if (message.rules.cover !== game.rules.cover) restartTally(game.shots)
      you = message.you
      game.scores = message.scores
      game.rules = message.rules
    }
    listener.onMessage?.(message)
  }

  function spectate(isOn: boolean): void {
    const others = game.scores.map(({ entity }) => entity).filter((entity) => entity !== you)
    spectated = isOn ? others[(others.indexOf(spectated ?? -1) + 1) % others.length] : undefined
    game.send({ type: 'spectate', entity: spectated ?? null })
  }

  function frame(): void {
    frameMs = now() - frameAt
    frameAt += frameMs
    client.update()
    const { entity: self, watching } = client
    const viewer = watching ? watching.entity : self
    const [door, lift, pickup] = [Door, Lift, Pickup].map((tag) => query(world, [tag])[0])
    const others = [...figures.values()].filter(({ eid }) => eid !== viewer)
    for (const { eid, update } of others) update(eid)
    game.picture = { components, figures: others, door, lift, pickup, rockets: [...query(world, [Rocket])] }

    aim = undefined
    if (viewer === undefined) return
    game.eye = eyeOf(components, viewer)
    game.look = watching ? { yaw: Look.yaw[viewer], pitch: Look.pitch[viewer] } : game.input
    if (watching) return
    game.health = Fighter.health[viewer]
    const isOnTarget = game.isHandsFree && aimHandsFree(handsFree, game, frameMs)
    if (game.health > 0) aim = aimOf(game.eye, directionOf(game.input))
    // Hands-free needs no time to look, and fires at the frame that it has just aimed at.
    if (isOnTarget) fire()
  }

  const game: Game = {
    client,
    shooter,
    input: { ...NO_INPUT },
    isTriggerHeld: false,
    isHandsFree: false,
    eye: new Vector3(0, 1.65, 8),
    look: { yaw: 0, pitch: 0 },
    health: 0,
    picture: { components, figures: [], rockets: [] },
    scores: [],
    rules: USUAL_RULES,
    shots: [],
    send: (message) => client.state === 'connected' && client.send(message),
    reload: () => game.health > 0 && arsenal.reload(now()),
    fire,
    spectate,
    frame,
  }
  return game
}

/** The name of a fighter on the screen. */
export const nameOf = ({ scores, client }: Game, eid: number): string | undefined =>
  scores.find(({ entity }) => entity === client.toServer(eid))?.name
