// The frame that every server runs in.
import { once } from 'node:events'
import { createServer, type Server } from 'node:http'
import type { AddressInfo } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'
import { measureLoad, offer, type Scenario } from './calls.ts'
import { TICK_RATE } from './game.ts'

/** A room that is ticking. */
export interface OpenRoom {
  /** What follows the server's address in the room's. */
  path: string
  close(): unknown
}

/** Every room adds its ticks. */
export const counters = { ticks: 0 }

/** Starts an HTTP server on loopback. */
export async function listen(): Promise<Server> {
  const server = createServer().listen(0, '127.0.0.1')
  await once(server, 'listening')
  return server
}

/** Opens and closes rooms on `server` as the benchmark asks. Their ticks are spread over the length of one. */
export function hostRooms(server: Server, openRoom: (scenario: Scenario, index: number) => Promise<OpenRoom>): void {
  const rooms: OpenRoom[] = []
  offer({
    async open(scenario) {
      while (rooms.length < scenario.rooms) {
        rooms.push(await openRoom(scenario, rooms.length))
        await sleep(1000 / TICK_RATE / scenario.rooms)
      }
      return rooms.map(({ path }) => `http://127.0.0.1:${(server.address() as AddressInfo).port}/${path}`)
    },
    measure: (seconds) => measureLoad(seconds, () => counters.ticks / rooms.length),
    async close() {
      await Promise.all(rooms.splice(0).map((room) => room.close()))
    },
  })
}
