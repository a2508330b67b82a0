// What runs in the page: players who send numbered messages and fire ten times a second, and keep a record.
import { createWorld } from 'bitecs'
import { runTicks } from 'bitecs-rewind'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { createNetClient } from 'bitecs-rewind/net'
import { websocketClient } from 'bitecs-rewind/websocket/client'
import { createState, eyeOf, protocol } from '../../demo/shooter/rules.ts'

const players = []
let isBusy = true

export async function join(transport: 'webrtc' | 'websocket') {
  const state = createState()
  const record = { sent: 0, echoes: [], verdicts: [], closes: [] }
  const client = createNetClient(createWorld(), {
    protocol,
    components: state,
    onMessage: (number) => record.echoes.push(number),
    onVerdict: ({ shot }) => record.verdicts.push(shot),
    onClose: (reason) => record.closes.push(reason),
  })
  await client.connect(transport === 'webrtc' ? geckosClient() : websocketClient())
  players.push({ client, record })
  let frames = 0
  runTicks(60, () => {
    client.update()
    if (client.entity === undefined) return
    client.input({ strafe: 0, turn: 0, pitch: 0, lean: 0, crouch: 0, jump: 0, gait: 0 })
    if (!isBusy || ++frames % 6 > 0) return
    client.send(++record.sent)
    client.fire({ origin: eyeOf(state, client.entity), direction: [0, 1, 0] })
  })
}

export const awayCount = () => players.filter(({ client }) => client.isAway).length

export function rest() {
  isBusy = false
}

export const isSettled = () =>
  players.every(({ record: { sent, echoes, verdicts } }) => echoes.length >= sent && verdicts.length >= sent)

export const records = () => players.map(({ client, record }) => ({ ...record, transport: client.transport }))
