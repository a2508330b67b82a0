// A client's work grows with the size of its room, and one core cannot draw for hundreds. So only some bots draw, aim
// and keep score. The rest are extras: to the server they are full players, but they look over another bot's shoulder.
import type { Aim } from 'bitecs-rewind'
import { pickTarget } from '../../demo/shooter/bot.ts'
import { createPilot } from '../../demo/shooter/pilot.ts'
import { createRandom } from '../../demo/shooter/random.ts'
import { type Controls, eyeOf, type State } from '../../demo/shooter/rules.ts'
import { FIRE_GAP_MS, TICK_RATE } from './game.ts'

/** What an extra sends. */
export interface Hands {
  input(controls: Controls): void
  /** Lists the players, as `state` has them now. */
  look(): number[]
  fire(aim: Aim): void
}

/** Makes the frame of an extra, who is `self` in the `state` that another bot draws. It shoots at about a head. */
export function createExtra(state: State, seed: number, { input, look, fire }: Hands): (self: number) => void {
  const random = createRandom(seed)
  const pilot = createPilot(random)
  let fireAtMs = performance.now() + random(0, FIRE_GAP_MS)
  return (self) => {
    input(pilot(state, self, 1000 / TICK_RATE))
    if (performance.now() < fireAtMs) return
    fireAtMs = performance.now() + FIRE_GAP_MS - 500 / TICK_RATE
    const others = look().filter((eid) => eid !== self)
    const target = pickTarget(state, self, others, random)
    if (target === undefined) return
    const origin = eyeOf(state, self)
    fire({ origin, direction: eyeOf(state, target).map((part, axis) => part - origin[axis]) })
  }
}
