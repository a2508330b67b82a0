import { createWorld } from 'bitecs'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { type ClientTransport, createNetClient } from 'bitecs-rewind/net'
import { websocketClient } from 'bitecs-rewind/websocket/client'
import { createBot } from '../../../demo/shooter/bot.ts'
import { createState, protocol } from '../../../demo/shooter/rules.ts'
import { aimAtDrawnHead } from '../aim.ts'
import { countShot, hostBots } from '../bots.ts'
import type { Scenario } from '../calls.ts'
import { createExtra } from '../extra.ts'
import { FIRE_GAP_MS } from '../game.ts'

const transportTo = (url: string, { transport }: Scenario): ClientTransport =>
  transport === 'webrtc' ? geckosClient({ url, fallback: false }) : websocketClient({ url })

hostBots(
  async (address, scenario, seed) => {
    const awaited = new Map<number, { target: number; settle: (isHeadshot: boolean) => void }>()
    const { client, state } = createBot({
      seed,
      fireGapMs: FIRE_GAP_MS,
      aim: aimAtDrawnHead,
      onFire: (shot, { target }) => awaited.set(shot, { target, settle: countShot() }),
      onVerdict({ shot, hits }) {
        const fired = awaited.get(shot)
        fired?.settle(hits.some(({ entity, zone }) => entity === fired.target && zone === 'head'))
        awaited.delete(shot)
      },
    })
    await client.connect(transportTo(address, scenario))
    return { client, state, frame: () => client.update(), leave: () => client.close() }
  },
  async (address, scenario, seed, guide) => {
    const client = createNetClient(createWorld(), {
      protocol,
      components: createState(0),
      replica: { read: () => true, draw() {} },
    })
    const serverEids = Array.from({ length: scenario.players }, (_, index) => index + 1)
    let eids: number[] = []
    const play = createExtra(guide.state, seed, {
      input: client.input,
      look() {
        if (eids.length < serverEids.length) eids = serverEids.flatMap((eid) => guide.client.toClient(eid) ?? [])
        return eids
      },
      fire: client.fire,
    })
    await client.connect(transportTo(address, scenario))
    function frame(): void {
      const self = client.entity && guide.client.toClient(client.entity)
      if (self) play(self)
      client.update()
    }
    return { frame, leave: () => client.close() }
  },
)
