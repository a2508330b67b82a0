// The real server and the real client, with no page, on a simulated link and a virtual clock.
import { setImmediate } from 'node:timers/promises'
import { createLink, createSimulatedNetwork, createVirtualClock } from 'bitecs-rewind/net'
import { explain } from '../../../demo/arena/client/game/explain.ts'
import { createGame } from '../../../demo/arena/client/game/game.ts'
import { startGame } from '../../../demo/arena/server/game.ts'
import { loadMannequin } from '../../../demo/character/three.ts'

const mannequin = await loadMannequin()

/** Starts an arena whose players draw a frame every `frameMs`. */
export async function openRoom(frameMs = 1000 / 60) {
  const clock = createVirtualClock()
  const network = createSimulatedNetwork(clock)
  const { arena, reports, listen } = startGame(clock)
  await listen(network.server)
  const games = new Set<{ frame: () => void }>()

  /** Plays for `ms`, or until `afterFrame` returns true. */
  function play(ms: number, afterFrame?: () => unknown) {
    for (const end = clock.now() + ms; clock.now() < end; ) {
      clock.advance(frameMs)
      for (const game of games) game.frame()
      if (afterFrame?.() === true) return
    }
  }

  async function join(rttMs = 0, conditions = {}, transport = 'webrtc') {
    const [messages, events, impacts, watchedShots, closes] = [[], [], [], [], []]
    const onEvent = { shot: (event) => events.push(event), tracer: (event) => events.push(event) }
    const game = createGame(mannequin, clock.now, {
      onEvent,
      onMessage: (message) => messages.push(message),
      onImpact: (impact) => impacts.push(impact),
      onWatchedShot: (shot) => watchedShots.push(shot),
      onClose: (reason) => closes.push({ reason, transport: game.client.transport }),
    })
    const link = createLink({ seed: games.size + 1, upMs: rttMs / 2, downMs: rttMs / 2, ...conditions })
    const joined = game.client.connect(network.client(undefined, { identity: link, transport }))
    await setImmediate()
    games.add(game)
    play(1500 + 3 * rttMs)
    await joined
    const eid = game.client.toServer(game.client.entity)
    const { reportsPath } = messages.find(({ type }) => type === 'welcome')
    const reportOf = (shot) => JSON.parse(reports.fileAt(reportsPath + shot.shot).body)
    /** The card's sentence, without the marks that set names apart. */
    const sentenceOf = (shot) => explain(shot, reportOf(shot)).replace(/\p{Bidi_Control}/gu, '')
    const heard = { messages, events, impacts, watchedShots, closes }
    return { ...heard, game, link, sentenceOf, eid, reportsPath, reportOf, stall: () => games.delete(game) }
  }

  /** Moves a fighter, as the server. */
  function place(eid: number, x: number, z: number, y = 0) {
    arena.components.Position.y[eid] = y
    arena.components.Position.x[eid] = x
    arena.components.Position.z[eid] = z
    arena.rewind.teleport(eid)
  }
  return { arena, reports, clock, play, join, place }
}
