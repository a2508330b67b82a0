// What runs in the page.

import { runTicks } from 'bitecs-rewind'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { websocketClient } from 'bitecs-rewind/websocket/client'
import { joinAsBot } from '../unit/geckos/bot.ts'

export { geckos } from '@geckos.io/client'
export { sharedChannel } from 'bitecs-rewind/geckos/client'

/** Joins and plays on. Resolves with the verdicts of the first `shots` shots. */
export function play(shots: number, transport = geckosClient()) {
  return new Promise((resolve, reject) => {
    const verdicts = []
    const onVerdict = (verdict) => verdicts.push(verdict) === shots && resolve(verdicts)
    joinAsBot(transport, onVerdict).then(({ client }) => runTicks(60, client.update), reject)
  })
}

/** Joins and leaves. Resolves with the transport that was used, or with the reason and the message of the failure. */
export async function tryToJoin({ client = 'geckosClient', ...options } = {}) {
  try {
    const channel = await { geckosClient, websocketClient }[client]({ retries: 0, ...options }).connect()
    ;(await joinAsBot({ connect: async () => channel })).client.close()
    return channel.transport
  } catch ({ reason, message }) {
    return `${reason}: ${message}`
  }
}
