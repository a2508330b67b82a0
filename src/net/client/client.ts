import type { World } from 'bitecs'
import { isLogged, rewindError } from '../../check.ts'
import { withoutSetbacks } from '../../clock.ts'
import { ITEM, LANE } from '../channel/queue.ts'
import type { Events } from '../events/declaration.ts'
import { guard, guardEach, type ReportFault } from '../faults.ts'
import type { Input } from '../protocol.ts'
import { createInputLayout, quantiseInput, restoreInput } from '../state/input.ts'
import { createLayout } from '../state/layout.ts'
import type { WireFrame } from '../wire/frame.ts'
import { CLIENT_MESSAGE, writeMessage } from '../wire/message.ts'
import { deliver, showWatchedShots } from './deliver.ts'
import { putBack } from './displaced.ts'
import { type ClientDriver, checkChannel, connect, createClientDriver, disconnect, flush, isAway } from './driver.ts'
import { createEffects, effectsOf, showEffects } from './effects.ts'
import { createEventReceiver } from './event-receiver.ts'
import { addInput, MAX_PENDING_INPUTS } from './inputs.ts'
import { createMirror, drawMirror, emptyMirror, finishDraw, followRemovals } from './mirror.ts'
import { type ClientSettings, checkClientOptions, type NetClientOptions } from './options.ts'
import {
  createOutgoing,
  frameAt,
  sendIfEnoughInputs,
  sendIfIdle,
  sendItem,
  sendPackets,
  sendShot,
  sessionFor,
} from './outgoing.ts'
import { createPrediction, noteTeleport, offerShot, predictFrame } from './prediction.ts'
import { createPresses, press, withPresses } from './presses.ts'
import { createSnapshotReader } from './reader.ts'
import type { ClientSession } from './session.ts'
import { createTimelines } from './timelines.ts'
import type { NetClient, Watched } from './types.ts'
import { advanceView, isTooSlow, PAGE_STALL_MS } from './view-clock.ts'
import { drawWatching } from './watching.ts'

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
  const effects = createEffects(mirror, settings, createEventReceiver(), report, {
    isSynced: () => driver.session?.greeting.syncWeapons === true,
    send: (item) => sendItem(driver, sessionFor(driver, 'select or reload'), item),
    commands: 0,
  })
  const prediction = settings.predict && createPrediction(effects.displaced, settings.predict)
  const predict = guard(report, 'predict', predictFrame)
  const shoot = guard(report, 'shoot', offerShot)
  const snapshotReader = createSnapshotReader(effects, () => driver)
  const driver: ClientDriver = createClientDriver({ settings, inputLayout, snapshotReader, report })
  const outgoing = createOutgoing(driver)
  // As of the last update, so that they always match the state that it wrote.
  let own: number | undefined
  let watched: Watched | undefined
  let appliedInput = 0
  let pendingInputs: Input[] = []
  let joining: Promise<void> | undefined
  /** The world is observed only from the first draw, so a client that never joins leaves nothing behind in it. */
  let stopObserving: (() => void)[] | undefined
  let isLeaving = false
  /** While `predict` makes its inputs: the frame that is still on screen. */
  let onScreen: WireFrame | undefined

  function draw(session: ClientSession, now: number): void {
    stopObserving ??= [followRemovals(mirror), effects.appearances.follow()]
    const time = advanceView(session.clock, now)
    const before = driver.drawn
    driver.drawn = frameAt(session, time)
    own = session.status.entity
    appliedInput = session.inputs.applied
    pendingInputs = session.inputs.unapplied.filter(({ isPredicted }) => isPredicted).map(({ input }) => input)
    putBack(effects.displaced)
    if (effects.isCutDue) emptyWorld()
    effects.isCutDue = false
    const { watching } = effects
    const watchedShots = watching && drawWatching(watching, time)
    if (replica) replica.draw(time)
    else if (!watching) drawMirror(mirror, time, inputLayout.length > 0 ? own : undefined)
    const drawnTime = watching?.restTime ?? time
    watched = watching && {
      entity: toClient(watching.pasts[0].entity ?? -1),
      agoMs: watching.pasts[0].agoMs,
      time: drawnTime,
    }
    if (prediction) {
      onScreen = before ?? driver.drawn
      predict(prediction, client, session.serverTime, now)
      onScreen = undefined
    }
    try {
      showEffects(effects, drawnTime)
      if (watchedShots) showWatchedShots(effects, watchedShots)
    } finally {
      finishDraw(mirror, drawnTime)
    }
  }

  function emptyWorld(): void {
    for (const listener of effects.listeners) listener.onEmpty?.()
    emptyMirror(mirror)
  }

  function leave(): void {
    watched = undefined
    emptyWorld()
    effects.listeners.length = 0
    for (const stop of stopObserving?.splice(0) ?? []) stop()
    reportClose(driver)
  }

  function update(): void {
    const { session } = driver
    const now = settings.now()
    if (prediction && driver.state === 'connected') shoot(prediction, client.entity, now)
    // The page's own stall is no silence of the server's.
    if (now - driver.updatedAt > PAGE_STALL_MS) driver.heardAt = now
    driver.updatedAt = now
    checkChannel(driver)
    if (session && driver.state === 'connected') {
      draw(session, now)
      sendIfIdle(outgoing, session, now)
    }
    if (session) deliver(session, effects, driver.drops, () => isLeaving)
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
    get watching() {
      return watched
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
        rttMs: session?.status.rttMs ?? 0,
        viewDelayMs: session?.clock.viewDelayMs ?? 0,
        loss: session?.arrivals.loss ?? 0,
        bytesSent,
        bytesReceived,
        backlogBytes: session?.queue.sending[LANE.messages].backlog ?? 0,
        isTooSlow: session !== undefined && isTooSlow(session.clock),
        drops: { ...drops },
      }
    },
    connect(transport) {
      joining = connect(driver, transport)
      return joining
    },
    update() {
      if (outgoing.isHeld)
        throw rewindError("update was called from one of the client's callbacks. Call it from the frame's loop alone.")
      outgoing.isHeld = true
      try {
        update()
      } finally {
        outgoing.isHeld = false
        sendPackets(outgoing, 0)
        if (isLeaving) leave()
      }
    },
    input(values) {
      const session = sessionFor(driver, 'input')
      const steps = quantiseInput(inputLayout, withPresses(presses, values))
      if (driver.state !== 'connected' || effects.watching) return restoreInput(inputLayout, steps)
      const frame = onScreen ?? driver.drawn ?? frameAt(session, session.serverTime - session.clock.viewDelayMs)
      const { input, isPredicted } = addInput(session.inputs, steps, frame, settings.now())
      // A game that makes up a minute in one frame sends no packet for each input: the next one carries the newest.
      if (!isPredicted) return input
      if (pendingInputs.push(input) > MAX_PENDING_INPUTS) pendingInputs.shift()
      sendIfEnoughInputs(outgoing, session)
      return input
    },
    press: (name, value) => press(presses, name, value),
    teleport: () => noteTeleport(prediction),
    fire: (aim) => sendShot(outgoing, aim),
    send(message) {
      const bytes = writeMessage(message, CLIENT_MESSAGE)
      sendItem(driver, sessionFor(driver, 'send'), { kind: ITEM.message, bytes })
    },
    toClient,
    toServer: (eid) => mirror.byEid.get(eid)?.serverEid,
    close() {
      if (!driver.hasJoined) {
        // The game asked for this, so it is no unhandled rejection if the game does not await `connect`.
        joining?.catch(() => {})
        return disconnect(driver, 'left')
      }
      if (isLeaving) return
      isLeaving = true
      if (outgoing.packetsDue + outgoing.newInputs > 0) flush(driver)
      disconnect(driver, 'left')
      // From a callback, the world is emptied once the frame is whole.
      if (!outgoing.isHeld) leave()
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
      onImpact: undefined,
      onWatchedShot: undefined,
      onAppear: undefined,
      onDisappear: undefined,
      onClose: undefined,
    }),
    onEvent: Object.fromEntries(handlers),
    replica: given.replica && guardEach(report, given.replica, { read: false, draw: undefined }),
    now: withoutSetbacks(given.now),
  }
}

function reportClose(driver: ClientDriver): void {
  const { closing } = driver
  driver.closing = undefined
  if (closing) driver.settings.onClose?.(closing.reason, closing.detail)
}
