import type { World } from 'bitecs'
import * as v from 'valibot'
import { rewindError } from '../../check.ts'
import type { Events } from '../events/declaration.ts'
import { createEventReceiver, isOverrun, receiveEvents } from '../events/receiver.ts'
import { createEventKinds } from '../events/wire.ts'
import type { Input } from '../protocol.ts'
import { createInputLayout, quantiseInput, restoreInput } from '../state/input.ts'
import { createLayout } from '../state/layout.ts'
import { packTime } from '../wire/serial.ts'
import { drainMessages, encodeMessage } from '../wire/stream.ts'
import { wireVerdict } from '../wire/verdict.ts'
import { type ClientDriver, connectErrorOf, createClientDriver, disconnect, flush, join } from './driver.ts'
import { createEffects, type Effects, effectsOf, showEffects, undoEffects } from './effects.ts'
import { clearMirror, createMirror, drawMirror, finishDraw } from './mirror.ts'
import { checkClientOptions } from './options.ts'
import { createPrediction, offerShot, predictFrame } from './prediction.ts'
import { type ClientSession, queueMessage, spendInputCredit } from './session.ts'
import { createTimelines, readSnapshot } from './timelines.ts'
import type { NetClient, NetClientOptions } from './types.ts'
import { advanceView } from './view-clock.ts'

/** More than any round trip's worth; past it the link is dead, and older ones are of no use. */
const MAX_PENDING_INPUTS = 512
const MAX_PENDING_SHOTS = 1024
const LONE_SHOT_MS = 50
/** A page that is not drawing keeps this much more than the view delay. */
const UNDRAWN_MS = 1000
/** A gap between frames this long is the page's own stall, and no silence of the server's. */
const STALL_MS = 1000

/** Makes the client's side of the net driver, which shows the server's entities in `world`. */
export function createNetClient<Components extends string, Inputs extends string, Declared extends Events>(
  world: World,
  options: NetClientOptions<Components, Inputs, Declared>,
): NetClient<Inputs> {
  const settings = checkClientOptions(options)
  const { protocol, replica } = settings
  const inputLayout = createInputLayout(protocol)
  const timelines = createTimelines(createLayout(protocol, settings.components))
  const mirror = createMirror(world, timelines)
  const effects = createEffects(mirror, settings, createEventReceiver(createEventKinds(protocol)))
  const prediction = settings.predict && createPrediction(mirror, settings.predict)
  const driver: ClientDriver = createClientDriver(settings, (bytes, snapshot, time) => {
    const clock = driver.session?.clock
    const drawnTime = clock ? Math.max(clock.time, time - clock.viewDelayMs - UNDRAWN_MS) : 0
    const refusal = receiveEvents(effects.receiver, bytes, time, drawnTime, (state) => {
      if (replica) return replica.read(state, snapshot, time) ? undefined : 'stale'
      return readSnapshot(timelines, state, snapshot, time, drawnTime)
    })
    if (isOverrun(effects.receiver)) disconnect(driver, 'backlog')
    return refusal
  })
  // As of the last update, so that they always match the state that it wrote.
  let own: number | undefined
  let appliedInput = 0
  let pendingInputs: Input[] = []
  let firedAt = -Infinity

  function sessionFor(call: string): ClientSession {
    if (driver.session && driver.session.arrivals.newest > 0) return driver.session
    throw rewindError(`${call} was called before the client had joined. Await client.connect first.`)
  }

  function draw(session: ClientSession, now: number): void {
    const time = advanceView(session.clock, now)
    session.drawnFrom = { newest: session.arrivals.newest, mask: session.arrivals.mask }
    own = session.entity
    appliedInput = session.appliedInput
    pendingInputs = session.inputs.filter(({ isPredicted }) => isPredicted).map(({ input }) => input)
    undoEffects(effects)
    if (replica) replica.draw(time)
    else drawMirror(mirror, time, inputLayout.length > 0 ? own : undefined)
    try {
      if (prediction) predictFrame(prediction, client, session.serverTime, now)
      showEffects(effects, time)
    } finally {
      finishDraw(mirror)
    }
  }

  function update(): void {
    const { session } = driver
    const now = settings.now()
    if (prediction && driver.state === 'connected') offerShot(prediction, client.entity, now)
    if (now - driver.updatedAt > STALL_MS) driver.heardAt = now
    driver.updatedAt = now
    if (driver.channel && now - driver.heardAt > settings.timeoutMs) disconnect(driver, 'timeout')
    if (session && driver.state === 'connected') {
      draw(session, now)
      // A game that sends input has a packet on its way each tick already.
      if (((now - session.sentAt) * session.tickRate) / 1000 >= (session.lastInput > 0 ? 1.5 : 0.75)) flush(driver)
    }
    if (session) deliver(driver, session, effects)
    reportClose(driver)
  }

  const toClient = (serverEid: number): number | undefined => timelines.byServerEid.get(serverEid)?.eid

  const client: NetClient<Inputs> = {
    get state() {
      return driver.state
    },
    get transport() {
      return driver.channel?.transport
    },
    get tickRate() {
      return driver.session?.tickRate ?? 0
    },
    get entity() {
      return own === undefined || replica ? own : toClient(own)
    },
    get appliedInput() {
      return appliedInput
    },
    get pendingInputs() {
      return pendingInputs
    },
    get viewTime() {
      return driver.session?.clock.time ?? -Infinity
    },
    get stats() {
      const { session, bytesSent, bytesReceived, drops } = driver
      return {
        rttMs: session?.rttMs ?? 0,
        loss: session?.arrivals.loss ?? 0,
        bytesSent,
        bytesReceived,
        drops: { ...drops },
      }
    },
    async connect(transport) {
      if (driver.state !== 'idle') throw rewindError('a client connects once. Make a new one to connect again.')
      driver.state = 'connecting'
      try {
        const channel = await transport.connect()
        if (driver.state === 'connecting') return await join(driver, channel)
        channel.close()
        throw connectErrorOf('left', '')
      } catch (error) {
        disconnect(driver, 'lost')
        clearMirror(mirror)
        throw error
      }
    },
    update,
    input(values) {
      const session = sessionFor('input')
      const steps = quantiseInput(inputLayout, values)
      const input = restoreInput(inputLayout, steps)
      if (driver.state !== 'connected') return input
      session.lastInput++
      const isPredicted = spendInputCredit(session, settings.now())
      if (session.inputs.push({ steps, input, isPredicted }) > MAX_PENDING_INPUTS) session.inputs.shift()
      if (isPredicted && pendingInputs.push(input) > MAX_PENDING_INPUTS) pendingInputs.shift()
      flush(driver)
      return input
    },
    fire({ origin, direction }) {
      const session = sessionFor('fire')
      const aim = { origin: tripleOf('origin', origin), direction: tripleOf('direction', direction) }
      if (!session.drawnFrom) throw rewindError('fire was called before anything was drawn. Call client.update first.')
      session.shots.push({
        ...aim,
        input: session.lastInput,
        echo: packTime(session.clock.time),
        had: session.drawnFrom,
      })
      const number = session.shotsReceived + session.shots.length
      if (session.shots.length > MAX_PENDING_SHOTS) disconnect(driver, 'backlog')
      if (driver.state !== 'connected') session.shotsReceived += session.shots.splice(0).length
      // A shot whose packet is lost arrives a frame late, perhaps outside the corridor. So a lone shot goes twice.
      const isLone = settings.now() - firedAt > LONE_SHOT_MS
      firedAt = settings.now()
      flush(driver)
      if (isLone) flush(driver)
      return number
    },
    send(message) {
      const line = encodeMessage(message)
      if (!queueMessage(sessionFor('send'), line)) disconnect(driver, 'backlog')
    },
    toClient,
    toServer: (eid) => mirror.byEid.get(eid)?.serverEid,
    close() {
      if (driver.session?.outflow.text) flush(driver)
      disconnect(driver, 'left')
      for (const follower of effects.followers) follower.onClose()
      clearMirror(mirror)
      reportClose(driver)
    },
  }
  effectsOf.set(client, effects)
  return client
}

function tripleOf(what: string, given: ArrayLike<number>): [number, number, number] {
  if (
    given?.length === 3 &&
    Array.from(given).every((value) => typeof value === 'number' && Number.isFinite(Math.fround(value)))
  )
    return [given[0], given[1], given[2]]
  throw rewindError(`a shot's ${what} is ${JSON.stringify(given)}. It must be three finite numbers, [x, y, z].`)
}

function deliver(
  { settings, drops }: ClientDriver,
  session: ClientSession,
  { mirror: { timelines }, followers }: Effects,
): void {
  drainMessages(session.verdicts, drops, (verdict) => {
    if (!v.is(wireVerdict, verdict)) return void drops.message++
    const [shot, status, reason, told] = verdict
    const hits = told.map(([serverEid, life, zone, damage, bone, point]) => {
      const timeline = timelines.byServerEid.get(serverEid)
      const entity = settings.replica ? serverEid : timeline?.life === life ? timeline.eid : undefined
      return { entity, zone, damage, bone, point }
    })
    const judged = { shot, status, hits, ...(reason && { reason }) }
    for (const follower of followers) follower.onVerdict(judged)
    settings.onVerdict?.(judged)
  })
  drainMessages(session.messages, drops, (message) => settings.onMessage?.(message))
}

function reportClose(driver: ClientDriver): void {
  const { closing } = driver
  driver.closing = undefined
  if (closing) driver.settings.onClose?.(closing.reason, closing.detail)
}
