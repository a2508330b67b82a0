import { geckosClient } from 'bitecs-rewind/geckos/client'
import { websocketClient } from 'bitecs-rewind/websocket/client'
import { createBot } from '../../../demo/shooter/bot.ts'
import { aimAtDrawnHead } from '../aim.ts'
import { countShot, hostBots } from '../bots.ts'
import { FIRE_GAP_MS } from '../game.ts'

hostBots(async (url, { transport }, seed) => {
  const awaited = new Map<number, { target: number; settle: (isHeadshot: boolean) => void }>()
  const { client } = createBot({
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
  await client.connect(transport === 'webrtc' ? geckosClient({ url, fallback: false }) : websocketClient({ url }))
  return { frame: () => client.update(), leave: () => client.close() }
})
