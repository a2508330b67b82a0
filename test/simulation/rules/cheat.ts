// The cheat's hands. It uses the real client, and pays no heed to its weapon's rate, its death or the tick rate.
import { createWorld } from 'bitecs'
import { createNetClient } from 'bitecs-rewind/net'
import { isOnBeat } from './plan.ts'
import { createComponents, PLACES, protocol, TICK_MS, WEAPONS } from './yard.ts'

const EYE_HEIGHT = 1.6
const CHEST_HEIGHT = 1.3
const SWAP_MS = 730
const TURN_INPUTS = 40
const JUMP_INPUTS = 70

function originOf(camera, eye, target) {
  const distance = Math.hypot(...target.map((value, axis) => value - eye[axis]))
  const along = (metres) => eye.map((value, axis) => value + ((target[axis] - value) * metres) / distance)
  if (camera === 'ahead') return along(2)
  if (camera === 'behind') return along(-4)
  return camera === 'above' ? [eye[0] + 1, eye[1] + 4, eye[2]] : eye
}

/** Makes the cheat. It notes what it did and what it was told in `log`. */
export function createCheat(plan, clock, log) {
  const components = createComponents()
  const { Position, Life } = components
  const client = createNetClient(createWorld(), {
    protocol,
    components,
    now: clock.now,
    onVerdict: (verdict) => log.verdicts.push({ ...verdict, at: clock.now() }),
    onError: (error) => log.errors.push(error),
  })
  let inputs = 0
  let inputsDue = 0
  let messages = 0
  let weapon = 0
  let fireAtMs = 0
  let swapAtMs = 0

  const send = (message) => client.send({ ...message, number: ++messages })

  function fire(nowMs) {
    const self = client.entity
    const eye = [Position.x[self], Position.y[self] + EYE_HEIGHT, Position.z[self]]
    const [x, y, z] = PLACES[isOnBeat(plan, nowMs) ? plan.aims.onBeat : plan.aims.offBeat]
    const target = [x, y + CHEST_HEIGHT, z]
    const origin = originOf(plan.camera, eye, target)
    const id = client.fire({ origin, direction: target.map((value, axis) => value - origin[axis]) })
    log.made.set(id, { inputs, messages, weapon, life: Life.number[self], isDead: Life.isDead[self] === 1 })
    fireAtMs = nowMs + WEAPONS[plan.weapons[weapon]].cooldownMs / plan.fireSpeed
    if (plan.weapons[weapon] === 'shotgun' && id % 2 === 0) send({ reload: true })
  }

  function act(nowMs) {
    if (nowMs >= swapAtMs) {
      if (plan.chatBytes > 0) send({ say: 'x'.repeat(plan.chatBytes) })
      weapon = (weapon + 1) % plan.weapons.length
      send({ select: weapon })
      swapAtMs = nowMs + SWAP_MS
    }
    if (nowMs >= fireAtMs && client.entity !== undefined) fire(nowMs)
    for (inputsDue += plan.inputSpeed; inputsDue >= 1; inputsDue--) {
      const count = ++inputs
      client.input({
        run: Math.floor(count / TURN_INPUTS) % 2 ? 1 : -1,
        jump: Number(count % JUMP_INPUTS === 0),
        count,
      })
    }
  }

  /** One frame. `nowMs` counts from when it joined. */
  function frame(nowMs, isPlaying) {
    if (isPlaying && client.state === 'connected' && nowMs > 2 * TICK_MS) act(nowMs)
    client.update()
  }
  return { client, frame }
}
