// What one core holds, in real time over loopback: the rooms of `server`, made larger or more until a side falls behind.
// One room of 200: npm run bench -- capacity --transports websocket --rooms 200 --seconds 20
import { parseArgs } from 'node:util'
import * as v from 'valibot'
import { amount, printTable } from '../harness.ts'
import { TICK_RATE } from '../server/game.ts'
import { nameOf, scenarios } from '../server/options.ts'
import { confirmedShare, playRound, startContender, stopContender } from '../server/round.ts'

const WARM_UP_SECONDS = 8
const SETTLE_SECONDS = 3

const { values } = parseArgs({
  options: {
    transports: { type: 'string', default: 'websocket,webrtc' },
    rooms: { type: 'string', default: '8x16,12x16,16x16,24x16,32x16,48x16' },
    seconds: { type: 'string', default: '4' },
  },
})
const transports = v.pipe(
  v.string(),
  v.transform((list) => list.split(',')),
  v.array(v.picklist(['websocket', 'webrtc'])),
)
const options = v.parse(v.object({ transports, rooms: scenarios, seconds: amount }), values)

for (const transport of options.transports) {
  const contender = await startContender('ours')
  await playRound(contender, { ...options.rooms[0], transport }, WARM_UP_SECONDS, 0)
  const rows: (string | number)[][] = [
    ['Players', 'Server, Hz', '% of its core', 'Bots, Hz', '% of a core', 'Headshots confirmed'],
  ]
  for (const scenario of options.rooms) {
    const round = await playRound(contender, { ...scenario, transport }, SETTLE_SECONDS, options.seconds)
    const { server, bots } = round
    rows.push([
      nameOf(scenario),
      server.hertz,
      100 * server.cores,
      bots.hertz,
      100 * bots.cores,
      confirmedShare([round]),
    ])
    if (Math.min(server.hertz, bots.hertz) < 0.98 * TICK_RATE) break
  }
  printTable(`One core, over ${transport}`, rows)
  stopContender(contender)
}
