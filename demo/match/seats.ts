import { runTicks } from 'bitecs-rewind'
import { createLink, type NetClient, type SimulatedPeer } from 'bitecs-rewind/net'
import { createRandom, drawSeed, type Random } from '../shooter/random.ts'
import { createHitches } from './hitches.ts'
import { intercept } from './intercept.ts'
import type { MatchLink } from './links.ts'
import { FRAME_RATE } from './referee.ts'
import type { Venue } from './venue.ts'

const STEP_MS = 100

/** Lets time pass in short steps, so that clients can join meanwhile. */
export async function passTime(venue: Venue, ms: number): Promise<void> {
  for (let leftMs = ms; leftMs > 0; leftMs -= STEP_MS) await venue.wait(STEP_MS)
}

/** Draws a client's frames from now on, and connects it over a link of its own with the given conditions. */
export async function seat(
  client: NetClient,
  venue: Venue,
  link: MatchLink,
  peer: SimulatedPeer,
  random: Random,
  afterFrame?: () => void,
): Promise<void> {
  const { clock } = venue
  const { isHitching, receive } = createHitches(clock, link.hitchMs, createRandom(drawSeed(random)))
  function frame(): void {
    if (isHitching()) return
    client.update()
    afterFrame?.()
  }
  clock.at(random(0, 1000 / FRAME_RATE), () => runTicks(FRAME_RATE, frame, { clock }))
  const channel: SimulatedPeer = link.isStream ? { ...peer, transport: 'websocket' } : peer
  const transport = await venue.client(createLink({ ...link.conditions, seed: drawSeed(random) }), channel)
  await client.connect(intercept(transport, { receive }))
}
