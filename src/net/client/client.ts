import type { World } from 'bitecs'
import * as v from 'valibot'
import { isLogged, rewindError } from '../../check.ts'
import { withoutSetbacks } from '../../clock.ts'
import type { Events } from '../events/declaration.ts'
import { createEventKinds } from '../events/wire.ts'
import { guard, guardEach, type ReportFault } from '../faults.ts'
import type { Input } from '../protocol.ts'
import { createInputLayout, quantiseInput, restoreInput } from '../state/input.ts'
import { createLayout } from '../state/layout.ts'
import { drainMessages, encodeMessage, MAX_CLIENT_MESSAGE } from '../wire/stream.ts'
import { wireVerdict } from '../wire/verdict.ts'
import { putBack } from './displaced.ts'
import {
  type ClientDriver,
  connectErrorOf,
  createClientDriver,
  disconnect,
  flush,
  isAway,
  join,
  watchChannel,
} from './driver.ts'
import { createEffects, type Effects, effectsOf, showEffects } from './effects.ts'
import { createEventReceiver, isOverrun, receiveEvents } from './event-receiver.ts'
import { clearMirror, createMirror, drawMirror, finishDraw } from './mirror.ts'
import { type ClientSettings, checkClientOptions } from './options.ts'
import { createPrediction, noteTeleport, offerShot, predictFrame } from './prediction.ts'
import { createPresses, press, withPresses } from './presses.ts'
import { type ClientSession, type DrawnFrame, queueMessage, type ReadState, spendInputCredit } from './session.ts'
import { createTimelines, readSnapshot } from './timelines.ts'
import type { NetClient, NetClientOptions } from './types.ts'
import { advanceView, PAGE_STALL_MS } from './view-clock.ts'

/** More than any round trip's worth; past it the link is dead, and older ones are of no use. */
const MAX_PENDING_INPUTS = 512
const MAX_PENDING_SHOTS = 1024
const LONE_SHOT_MS = 50
/** A page that is not drawing keeps this much more than the view delay. */
const UNDRAWN_MS = 1000

/** Makes the client's side of the net driver, which shows the server's entities in `world`. */
export function createNetClient<Components extends string, Inputs extends string, Declared extends Events>(
  world: World,
  options: NetClientOptions<Components, Inputs, Declared>,
): NetClient<Inputs> {
  const given = checkClientOptions(options)
  const report = createReport(given.onError)
  const settings = guardSettings(given, report)
  const { protocol, replica } = settings
  const inputLayout = createInputLayout(protocol)
  const presses = createPresses(inputLayout)
  const timelines = createTimelines(createLayout(protocol, settings.components))
  const mirror = createMirror(world, timelines)
  const effects = createEffects(mirror, settings, createEventReceiver(createEventKinds(protocol)), report)
  const prediction = settings.predict && createPrediction(effects.displaced, settings.predict)
  const predict = guard(report, 'predict', predictFrame)
  const shoot = guard(report, 'shoot', offerShot)
  const readState: ReadState = (bytes, snapshot, time) => {
    const clock = driver.session?.clock
    const drawnTime = clock ? Math.max(clock.time, time - clock.viewDelayMs - UNDRAWN_MS) : 0
    const refusal = receiveEvents(effects.receiver, bytes, time, drawnTime, (state) => {
      if (replica) return replica.read(state, snapshot, time) ? undefined : 'stale'
      return readSnapshot(timelines, state, snapshot, time, drawnTime)
    })
    if (isOverrun(effects.receiver)) disconnect(driver, 'backlog')
    return refusal
  }
  const driver: ClientDriver = createClientDriver({ settings, inputLayout, readState, report })
  // As of the last update, so that they always match the state that it wrote.
  let own: number | undefined
  let appliedInput = 0
  let pendingInputs: Input[] = []
  let firedAt = -Infinity
  let isUpdating = false
  let isLeaving = false
  /** All that is sent from inside one `update` leaves together, in this many copies of a packet. */
  let packetsDue = 0
  /** While `predict` makes its inputs: the frame that is still on screen. */
  let onScreen: DrawnFrame | undefined

  function sessionFor(call: string): ClientSession {
    if (driver.session && driver.session.arrivals.newest > 0) return driver.session
    throw rewindError(`${call} was called before the client had joined. Await client.connect first.`)
  }

  function sendPackets(count: number): void {
    packetsDue = Math.max(packetsDue, count)
    for (; packetsDue > 0 && !isUpdating; packetsDue--) flush(driver)
  }

  function draw(session: ClientSession, now: number): void {
    const time = advanceView(session.clock, now)
    const before = session.drawn
    session.drawn = frameOf(session, time)
    own = session.entity
    appliedInput = session.appliedInput
    pendingInputs = session.inputs.filter(({ isPredicted }) => isPredicted).map(({ input }) => input)
    putBack(effects.displaced)
    if (replica) replica.draw(time)
    else drawMirror(mirror, time, inputLayout.length > 0 ? own : undefined)
    if (prediction) {
      onScreen = before ?? session.drawn
      predict(prediction, client, session.serverTime, now)
      onScreen = undefined
    }
    try {
      showEffects(effects, time)
    } finally {
      finishDraw(mirror, time)
    }
  }

  function leave(): void {
    for (const listener of effects.listeners.splice(0)) listener.onClose()
    clearMirror(mirror)
    effects.appearances.close()
    reportClose(driver)
  }

  function update(): void {
    const { session } = driver
    const now = settings.now()
    if (prediction && driver.state === 'connected') shoot(prediction, client.entity, now)
    // The page's own stall is no silence of the server's.
    if (now - driver.updatedAt > PAGE_STALL_MS) driver.heardAt = now
    driver.updatedAt = now
    watchChannel(driver)
    if (session && driver.state === 'connected') {
      draw(session, now)
      // A game that sends input has a packet on its way each tick already.
      const ticks = ((now - session.sentAt) * session.greeting.tickRate) / 1000
      if (ticks >= (session.lastInput > 0 ? 1.5 : 0.75)) sendPackets(1)
    }
    if (session) deliver(driver, session, effects, () => isLeaving)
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
    get isAway() {
      return isAway(driver)
    },
    get tickRate() {
      return driver.session?.greeting.tickRate ?? 0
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
        viewDelayMs: session?.clock.viewDelayMs ?? 0,
        loss: session?.arrivals.loss ?? 0,
        bytesSent,
        bytesReceived,
        backlogBytes: session?.outflow.backlog ?? 0,
        drops: { ...drops },
      }
    },
    async connect(transport) {
      if (driver.state !== 'idle') throw rewindError('a client connects once. Make a new one to connect again.')
      driver.state = 'connecting'
      driver.transport = transport
      try {
        const channel = await transport.connect()
        if (driver.state === 'connecting') return await join(driver, channel)
        channel.close()
        throw connectErrorOf('left', '')
      } catch (error) {
        disconnect(driver, 'lost')
        clearMirror(mirror)
        effects.appearances.close()
        throw error
      }
    },
    update() {
      if (isUpdating)
        throw rewindError("update was called from one of the client's callbacks. Call it from the frame's loop alone.")
      isUpdating = true
      try {
        update()
      } finally {
        isUpdating = false
        sendPackets(0)
        if (isLeaving) leave()
      }
    },
    input(values) {
      const session = sessionFor('input')
      const steps = quantiseInput(inputLayout, withPresses(presses, values))
      const input = restoreInput(inputLayout, steps)
      if (driver.state !== 'connected') return input
      session.lastInput++
      const isPredicted = spendInputCredit(session, settings.now())
      const frame = onScreen ?? session.drawn ?? frameOf(session, session.serverTime - session.clock.viewDelayMs)
      if (session.inputs.push({ steps, input, frame, isPredicted }) > MAX_PENDING_INPUTS) session.inputs.shift()
      if (isPredicted && pendingInputs.push(input) > MAX_PENDING_INPUTS) pendingInputs.shift()
      // A game that makes up a minute in one frame sends no packet for each input: the next one carries the newest.
      // Where packets are lost, a slow frame's inputs get one each, or a burst of loss would outlast more of them.
      if (isPredicted) sendPackets(driver.channel?.reliable ? 1 : packetsDue + 1)
      return input
    },
    press: (name, value) => press(presses, name, value),
    teleport: () => noteTeleport(prediction),
    fire({ origin, direction }) {
      const session = sessionFor('fire')
      const aim = { origin: tripleOf('origin', origin), direction: tripleOf('direction', direction) }
      if (!session.drawn) throw rewindError('fire was called before anything was drawn. Call client.update first.')
      session.shots.push({ ...aim, input: session.lastInput, frame: session.drawn, sentAt: -Infinity, copies: 0 })
      const number = session.shotsReceived + session.shots.length
      if (session.shots.length > MAX_PENDING_SHOTS) disconnect(driver, 'backlog')
      if (driver.state !== 'connected') session.shotsReceived += session.shots.splice(0).length
      // A shot whose packet is lost arrives a frame late, which costs credit. So a lone shot goes twice.
      const isLone = !driver.channel?.reliable && settings.now() - firedAt > LONE_SHOT_MS
      firedAt = settings.now()
      sendPackets(isLone ? 2 : 1)
      return number
    },
    send(message) {
      const line = encodeMessage(message, MAX_CLIENT_MESSAGE)
      if (!queueMessage(sessionFor('send'), line)) disconnect(driver, 'backlog')
    },
    toClient,
    toServer: (eid) => mirror.byEid.get(eid)?.serverEid,
    close() {
      if (isLeaving) return
      isLeaving = true
      if (packetsDue > 0) flush(driver)
      disconnect(driver, 'left')
      // From a callback, the world is emptied once the frame is whole.
      if (!isUpdating) leave()
    },
  }
  effectsOf.set(client, effects)
  return client
}

function createReport(onError: ClientSettings['onError']): ReportFault {
  let count = 0
  const tell = onError && guard((_, error) => console.error(error), 'onError', onError)
  return (name, cause) => {
    const error = rewindError(`the net client's call of "${name}" threw, and it went on without it.`, { cause })
    if (tell) tell(error)
    else if (isLogged(++count)) console.error(error)
  }
}

function guardSettings(given: ClientSettings, report: ReportFault): ClientSettings {
  const handlers = Object.entries(given.onEvent).map(([name, call]) => [name, guard(report, `onEvent.${name}`, call)])
  return {
    ...given,
    ...guardEach(report, given, {
      onVerdict: undefined,
      onMessage: undefined,
      onLaunch: undefined,
      onAppear: undefined,
      onDisappear: undefined,
      onClose: undefined,
    }),
    onEvent: Object.fromEntries(handlers),
    replica: given.replica && guardEach(report, given.replica, { read: false, draw: undefined }),
    now: withoutSetbacks(given.now),
  }
}

const frameOf = ({ arrivals }: ClientSession, time: number): DrawnFrame => ({
  time,
  newest: arrivals.newest,
  mask: arrivals.mask,
})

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
  { mirror: { timelines }, listeners }: Effects,
  isLeaving: () => boolean,
): void {
  drainMessages(session.verdicts, drops, (verdict) => {
    if (isLeaving()) return
    if (!v.is(wireVerdict, verdict)) return void drops.message++
    const [shot, status, reason, told] = verdict
    const hits = told.map(([serverEid, life, zone, damage, bone, point]) => {
      const timeline = timelines.byServerEid.get(serverEid)
      const entity = settings.replica ? serverEid : timeline?.life === life ? timeline.eid : undefined
      return { entity, zone, damage, bone, point }
    })
    const judged = { shot, status, hits, ...(reason && { reason }) }
    for (const listener of listeners) listener.onVerdict(judged)
    settings.onVerdict?.(judged)
  })
  drainMessages(session.messages, drops, (message) => isLeaving() || settings.onMessage?.(message))
}

function reportClose(driver: ClientDriver): void {
  const { closing } = driver
  driver.closing = undefined
  if (closing) driver.settings.onClose?.(closing.reason, closing.detail)
}
