// The whole client, apart from what it shows: start reading here. It needs no browser, so the tests play it too.
import { createWorld, hasComponent, query } from 'bitecs'
import { type CloseReason, createNetClient, type NetClient } from 'bitecs-rewind/net'
import { Ray, Vector3 } from 'three'
import type { Mannequin } from '../../../character/three.ts'
import { directionOf } from '../../shared/aim.ts'
import { createComponents } from '../../shared/components.ts'
import {
  type ClientMessage,
  type Input,
  KEPT_SHOTS,
  NO_INPUT,
  protocol,
  type Score,
  type ServerMessage,
} from '../../shared/protocol.ts'
import { WEAPONS } from '../../shared/weapons.ts'
import { createFigure, type Picture, trace } from './figures.ts'
import { aimHandsFree, createHandsFree } from './hands-free.ts'
import { createPrediction, predict } from './prediction.ts'
import type { Shot } from './shots.ts'

/** What the game tells the page. */
export interface Listener {
  /** At once, as the shot leaves. */
  onFire?: (shot: Shot) => void
  /** A round trip later. */
  onVerdict?: (shot: Shot) => void
  onMessage?: (message: ServerMessage) => void
  onClose?: (reason: CloseReason) => void
}

/** One player's game. */
export interface Game {
  client: NetClient<keyof Input>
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
  /** Oldest first. */
  shots: Shot[]
  send: (message: ClientMessage) => void
  /** Plays up to now. Draw `picture` after each call: shots are judged against what it held. */
  frame: () => void
}

/** Makes a game. Hand `game.client.connect` a transport to join. */
export function createGame(mannequin: Mannequin, now: () => number, listener: Listener): Game {
  const world = createWorld()
  const components = createComponents()
  const { Fighter, Bot, Door } = components
  const prediction = createPrediction()
  const handsFree = createHandsFree()
  const updateShot = (number: number, news: Partial<Shot>): Shot | undefined => {
    const shot = game.shots.find((each) => each.number === number)
    return shot && Object.assign(shot, news)
  }

  const client = createNetClient(world, {
    protocol,
    components: { ...components },
    now,
    timeoutMs: 5000,
    onClose: listener.onClose,
    onVerdict(verdict) {
      const shot = updateShot(verdict.shot, { verdict })
      if (shot) listener.onVerdict?.(shot)
    },
    onMessage(json) {
      const message = json as ServerMessage
      if (message.type === 'room') game.scores = message.scores
      if (message.type === 'judged')
        updateShot(message.shot, { rewindMs: message.rewindMs, isDenied: message.isDenied })
      listener.onMessage?.(message)
    },
  })

  let frameAt = now()
  let readyAt = -Infinity
  let weapon = 0

  function frame(): void {
    const frameMs = now() - frameAt
    frameAt += frameMs
    client.update()
    const self = client.entity
    if (client.state !== 'connected' || self === undefined) return

    game.eye = predict(prediction, client, components, self, game.input, frameMs)
    game.health = Fighter.health[self]
    poseOthers(self)
    weapon = game.input.weapon
    if (game.health === 0) return

    const isOnTarget = game.isHandsFree && aimHandsFree(handsFree, game.picture, game.eye, game.input, frameMs)
    if ((game.isTriggerHeld || isOnTarget) && frameAt >= readyAt) fire()
  }

  function poseOthers(self: number): void {
    const { picture } = game
    const others = [...query(world, [Fighter])].filter((eid) => eid !== self)
    picture.door = query(world, [Door])[0]
    picture.figures = others.map((eid) => {
      const isBot = hasComponent(world, eid, Bot)
      const known = picture.figures.find((figure) => figure.eid === eid && figure.isBot === isBot)
      return known ?? createFigure(mannequin, components, eid, isBot)
    })
    for (const { eid, update } of picture.figures) update(eid)
  }

  function fire(): void {
    readyAt = frameAt + WEAPONS[weapon].cooldownMs
    const ray = new Ray(game.eye, directionOf(game.input))
    const number = client.fire({ origin: ray.origin.toArray(), direction: ray.direction.toArray() })
    const { distance, figure } = trace(game.picture, ray)
    const picture = { ...game.picture, components: structuredClone(components) }
    const shot = { number, firedAt: frameAt, weapon, ray, distance, target: figure?.eid, picture, counts: true }
    if (game.shots.push(shot) > KEPT_SHOTS) game.shots.shift()
    listener.onFire?.(shot)
  }

  const game: Game = {
    client,
    input: { ...NO_INPUT },
    isTriggerHeld: false,
    isHandsFree: false,
    eye: new Vector3(0, 1.65, 8),
    health: 0,
    picture: { components, figures: [], door: undefined },
    scores: [],
    shots: [],
    send: (message) => client.state === 'connected' && client.send(message),
    frame,
  }
  return game
}

/** The name of the fighter that the server knows as `serverEid`. */
export const nameOf = ({ scores }: Game, serverEid: number | undefined): string | undefined =>
  scores.find(({ entity }) => entity === serverEid)?.name
