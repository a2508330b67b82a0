import { createBot } from '../../../demo/shooter/bot.ts'

/** A bot of the shooter that has joined. It plays while `client.update` is called. */
export async function joinAsBot(transport, onVerdict?) {
  const bot = createBot({ onVerdict })
  await bot.client.connect(transport)
  return bot
}
