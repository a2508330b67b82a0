import { removeEntity } from 'bitecs'
import type { RewindOptions, ShotResult } from 'bitecs-rewind'
import type { Connection } from 'bitecs-rewind/net'
import { createHost, type Host } from '../../shooter/host.ts'
import { mannequin } from '../../shooter/mannequin.ts'
import type { Random } from '../../shooter/random.ts'
import { slide, spawn } from '../../shooter/rules.ts'
import type { GameOptions } from '../../shooter/server.ts'
import { type Command, type Controls, createState, move, protocol, type State, type Style, WEAPONS } from './rules.ts'

/** One life of one player. */
export interface Life {
  eid: number
  health: number
  /** The tick in which it died, or in which its round ended. */
  endedAtMs: number
  /** What is left of a knock-back, in ticks. Its sign is the direction. */
  knockTicks: number
}

/** A server of the brawl. */
export interface Brawl extends Host<keyof Controls, typeof protocol.events> {
  state: State
  /** Every life so far, by its number. */
  lives: Life[]
  /** How often each thing has happened. */
  counts: Record<'deaths' | 'rounds' | 'reloads' | 'swaps' | 'dashes' | 'refusedDashes', number>
}

const DEAD_MS = 1500
const ROUND_MS = 12_000
/** The share of dashes that the server refuses, as it would for a stun that the client has not yet heard of. */
const REFUSED_DASHES = 0.25
/** A hit throws its target at twice the running speed for six ticks, which is 1.1 m at 64 ticks a second. */
const KNOCK = { ticks: 6, speed: 2 }

/** Makes a server. Each connection's `identity` must be its player's `Style`. */
export function createBrawl(options: Partial<RewindOptions>, netOptions: GameOptions['net'], random: Random): Brawl {
  const state = createState()
  const lives: Life[] = []
  const players = new Map<Connection, { life: Life; weapon: number }>()
  const counts = { deaths: 0, rounds: 0, reloads: 0, swaps: 0, dashes: 0, refusedDashes: 0 }
  const host = createHost<keyof State, keyof Controls, typeof protocol.events>({
    rewind: options,
    net: {
      ...netOptions,
      protocol,
      components: state,
      onJoin: (connection) => players.set(connection, { life: giveBody(connection, 0), weapon: 0 }),
      onMessage: (connection, message) => obey(connection, message as Command),
    },
    body: (rewind) => mannequin(rewind, state),
    applyInput({ entity }, controls) {
      const isRefused = controls.dash === 1 && random(0, 1) < REFUSED_DASHES
      counts.dashes += controls.dash
      counts.refusedDashes += Number(isRefused)
      if (entity !== undefined) move(state, entity, isRefused ? { ...controls, dash: 0 } : controls, tickMs)
    },
    move: knockBack,
    damage() {
      for (const result of rewind.results) wound(result)
      renewLives()
    },
  })
  const { rewind, world } = host
  const tickMs = 1000 / rewind.options.tickRate

  function beginLife(eid: number): Life {
    const life = { eid, health: 100, endedAtMs: Infinity, knockTicks: 0 }
    spawn(state, eid, random)
    state.Life.number[eid] = lives.push(life) - 1
    return life
  }

  function giveBody(connection: Connection, weapon: number): Life {
    const eid = host.addFigure(...Object.values(state))
    rewind.equip(eid, WEAPONS)
    rewind.select(eid, weapon)
    connection.bind(eid)
    return beginLife(eid)
  }

  function obey(connection: Connection, command: Command): void {
    const player = players.get(connection)
    if (!player) return
    if ('reload' in command) counts.reloads += Number(rewind.reload(player.life.eid))
    else {
      player.weapon = command.select
      counts.swaps += Number(rewind.select(player.life.eid, command.select))
    }
  }

  function knockBack(): void {
    for (const { life } of players.values()) {
      const direction = Math.sign(life.knockTicks)
      if (direction !== 0) slide(state, life.eid, KNOCK.speed * direction, tickMs)
      life.knockTicks -= direction
    }
  }

  function wound({ hits }: ShotResult): void {
    for (const { entity, damage } of hits) {
      const life = lives[state.Life.number[entity]]
      if (life.health <= 0) continue
      life.health -= damage
      life.knockTicks = life.health > 0 ? KNOCK.ticks * Math.sign(random(-1, 1)) : 0
      if (life.health > 0) continue
      life.endedAtMs = rewind.time
      state.Life.isDead[entity] = 1
      rewind.kill(entity)
      counts.deaths++
    }
  }

  /** Brings back those who have been dead for long enough, and at the end of a round starts everyone afresh. */
  function renewLives(): void {
    const isRoundOver = rewind.time >= (counts.rounds + 1) * ROUND_MS
    counts.rounds += Number(isRoundOver)
    for (const [connection, player] of players) {
      const { eid, endedAtMs } = player.life
      const isDue = rewind.time >= endedAtMs + DEAD_MS
      if (!isDue && !isRoundOver) continue
      player.life.endedAtMs = Math.min(endedAtMs, rewind.time)
      if (isDue && (connection.identity as Style).changesBody) {
        removeEntity(world, eid)
        player.life = giveBody(connection, player.weapon)
      } else {
        rewind.respawn(eid)
        player.life = beginLife(eid)
      }
    }
  }
  return { ...host, state, lives, counts }
}
