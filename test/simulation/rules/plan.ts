// Everything that is left to chance in one run of the six rules' test, drawn from its seed.
import { createRandom } from '../../../demo/shooter/random.ts'

export const PLAY_MS = 20_000

/** A source of numbers that can also choose from a list. */
export function createDice(seed) {
  const between = createRandom(seed >>> 0)
  return { between, oneOf: (...choices) => choices[Math.floor(between(0, choices.length))] }
}

/** What the cheat does, and what happens to it. */
export function drawPlan(seed) {
  const { between, oneOf } = createDice(seed)
  const weapons = oneOf(['rifle'], ['rifle'], ['rifle'], ['shotgun'], ['knife'], ['rifle', 'shotgun', 'knife'])
  const aim = () =>
    weapons[0] === 'knife' ? 'near' : oneOf('player', 'player', 'player', 'door', 'sky', 'hidden', 'sheltered')
  const oneWayMs = oneOf(2, 20, 20, 50, 100)
  const beatMs = between(300, 4500)
  const plan = {
    seed,
    link: { upMs: oneWayMs, downMs: oneWayMs, jitterMs: oneOf(0, 0, 4), loss: oneOf(0, 0, 0.03), seed },
    transport: oneOf('webrtc', 'webrtc', 'websocket', undefined),
    // Much cheating comes and goes, so the cheat keeps a beat. It may act differently during a beat and between two.
    beat: { everyMs: beatMs, forMs: oneOf(between(100, 450), between(0.1, 0.95) * beatMs) },
    // A false counter soon ends a connection, so some runs keep those true, and some every field.
    lies: oneOf('none', 'measures', 'measures', 'any'),
    holds: oneOf('never', 'never', 'burst', 'burst', 'delay', 'growing delay', 'drop', 'deaf'),
    delayMs: between(50, 600),
    aims: { onBeat: aim(), offBeat: aim() },
    camera: oneOf('eye', 'eye', 'ahead', 'ahead', 'behind', 'above'),
    weapons,
    /** How many times as fast as its weapon allows it pulls the trigger, and as the clock runs it sends inputs. */
    fireSpeed: oneOf(0.3, 0.9, 0.9, 0.9, 4),
    inputSpeed: oneOf(1, 1, 1, 1, 0.2, 3),
    chatBytes: oneOf(0, 0, 300),
    deaths: oneOf('never', 'never', 'respawn', 'new body', 'no body'),
    deadMs: oneOf(0, 300, 1200),
  }
  // Order also promises that honest shots count, which only a client with true packets can test.
  return seed % 6 === 0 ? { ...plan, lies: 'none', holds: 'never', fireSpeed: 0.9, inputSpeed: 1 } : plan
}

export const isOnBeat = ({ beat }, nowMs) => nowMs % beat.everyMs < beat.forMs
