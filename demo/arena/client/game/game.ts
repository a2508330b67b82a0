// The whole client, apart from what it shows: start reading here. It needs no browser, so the tests play it too.
import { createWorld, hasComponent, query } from 'bitecs'
import { type Aim, poseFromColumns, poseFromObject3D } from 'bitecs-rewind'
import { type CloseReason, createNetClient, type EventHandlers, type NetClient } from 'bitecs-rewind/net'
import { createShooter, type Shooter } from 'bitecs-rewind/shooter'
import { Vector3 } from 'three'
import { rig } from '../../../character/mannequin.ts'
import type { Mannequin } from '../../../character/three.ts'
import { aimOf, directionOf } from '../../shared/aim.ts'
import { createComponents } from '../../shared/components.ts'
import { DOOR_RIG, walls } from '../../shared/level.ts'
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
import { LAYER, WEAPONS } from '../../shared/weapons.ts'
import { createFigure, type Figure, type Picture } from './figures.ts'
import { aimHandsFree, createHandsFree } from './hands-free.ts'
import { restartTally, type Shot } from './shots.ts'

/** What the game tells the page. */
export interface Listener {
  /** At once, with what the shot hits on the screen. */
  onFire?: (shot: Shot) => void
  /** A round trip later. */
  onVerdict?: (shot: Shot) => void
  /** Others' shots, each in the frame that shows it being fired. */
  onEvent?: EventHandlers<typeof protocol.events>
  onMessage?: (message: ServerMessage) => void
  onClose?: (reason: CloseReason) => void
}

/** One player's game. */
export interface Game {
  client: NetClient<keyof Input>
  shooter: Shooter
  /** The page writes the keys and the mouse here. */
  input: Record<keyof Input, number>
  isTriggerHeld: boolean
  isHandsFree: boolean
  /** The place for the camera. */
  eye: Vector3
  /** 0 while dead. */
  health: number
  picture: Picture
  scores: Score[]
  rules: RoomRules
  /** Oldest first. */
  shots: Shot[]
  send: (message: ClientMessage) => void
  select: (weapon: number) => void
  reload: () => void
  /** Plays up to now. Draw `picture` after each call: shots are judged against it until the next. */
  frame: () => void
}

/** Makes a game. Hand `game.client.connect` a transport to join. */
export function createGame(mannequin: Mannequin, now: () => number, listener: Listener): Game {
  const world = createWorld()
  const components = createComponents()
  const { Position, Fighter, Bot, Door } = components
  const handsFree = createHandsFree()
  /** By entity. They outlive their entities, which fog takes away and brings back. */
  const figures: Figure[] = []
  /** Through the crosshair of the frame on screen. */
  let aim: Aim | undefined

  const client = createNetClient(world, {
    protocol,
    components: { ...components },
    now,
    timeoutMs: 5000,
    predict: {
      controls: () => game.input,
      move: (eid, input, time) => move(components, eid, input, time),
      // It runs before anything moves, so a click is judged against the frame that it was aimed at.
      shoot: () => game.isTriggerHeld && fire(),
    },
    onEvent: listener.onEvent,
    onClose: listener.onClose,
    onVerdict(verdict) {
      const shot = updateShot(verdict.shot, { verdict })
      if (shot) listener.onVerdict?.(shot)
    },
    onMessage: (message) => readMessage(message as ServerMessage),
  })

  const shooter = createShooter(client, {
    weapons: WEAPONS,
    occluder: walls.occluder,
    targets: [
      {
        rig,
        write: poseFromObject3D((eid) => figures[eid].model, rig.bones),
        entities: () => game.picture.figures.map(({ eid }) => eid).filter((eid) => Fighter.health[eid] > 0),
      },
      {
        rig: DOOR_RIG,
        write: poseFromColumns(Position),
        entities: () => query(world, [Door]),
        layers: LAYER.door,
        cover: true,
      },
    ],
  })
  const { arsenal } = shooter

  function fire(): void {
    if (!aim) return
    for (const fired of shooter.fire(aim)) {
      const picture = { ...game.picture, components: structuredClone(components) }
      const shot = { ...fired, firedAt: now(), picture, counts: true }
      if (game.shots.push(shot) > KEPT_SHOTS) game.shots.shift()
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
      game.scores = message.scores
      game.rules = message.rules
    }
    listener.onMessage?.(message)
  }

  function frame(): void {
    client.update()
    const self = client.entity
    if (client.state !== 'connected' || self === undefined) return
    // The server refills the weapons at a respawn.
    if (game.health === 0 && Fighter.health[self] > 0) arsenal.reset()
    game.health = Fighter.health[self]
    game.eye = eyeOf(components, self)
    game.picture.door = query(world, [Door])[0]
    game.picture.figures = [...query(world, [Fighter])].filter((eid) => eid !== self).map(poseFigure)

    const isOnTarget = game.isHandsFree && aimHandsFree(handsFree, game, now())
    aim = game.health > 0 ? aimOf(game.eye, directionOf(game.input)) : undefined
    // Hands-free needs no time to look, and fires at the frame that it has just aimed at.
    if (isOnTarget) fire()
  }

  function poseFigure(eid: number): Figure {
    const isBot = hasComponent(world, eid, Bot)
    figures[eid] = { ...(figures[eid] ?? createFigure(mannequin, components, eid, isBot)), isBot }
    figures[eid].update(eid)
    return figures[eid]
  }

  const game: Game = {
    client,
    shooter,
    input: { ...NO_INPUT },
    isTriggerHeld: false,
    isHandsFree: false,
    eye: new Vector3(0, 1.65, 8),
    health: 0,
    picture: { components, figures: [], door: undefined },
    scores: [],
    rules: USUAL_RULES,
    shots: [],
    send: (message) => client.state === 'connected' && client.send(message),
    select(weapon) {
      if (weapon !== arsenal.held && arsenal.select(weapon)) game.send({ type: 'select', weapon })
    },
    reload() {
      if (game.health > 0 && arsenal.reload(now())) game.send({ type: 'reload' })
    },
    frame,
  }
  return game
}

/** The name of a fighter on the screen. */
export const nameOf = ({ scores, client }: Game, eid: number): string | undefined =>
  scores.find(({ entity }) => entity === client.toServer(eid))?.name
