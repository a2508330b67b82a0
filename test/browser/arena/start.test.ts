import { once } from 'node:events'
import { createServer } from 'node:net'
import { text } from 'node:stream/consumers'
import { expect, test } from 'vitest'
import { spawnArena } from './session.ts'

async function failureWith(env) {
  const arena = spawnArena(env)
  const [[code], printed, complaint] = await Promise.all([once(arena, 'exit'), text(arena.stdout), text(arena.stderr)])
  expect({ code, printed }).toEqual({ code: 1, printed: '' })
  return complaint
}

test('a port in use is one sentence that names it', async () => {
  const holder = createServer().listen(0, '127.0.0.1')
  await once(holder, 'listening')
  const { port } = holder.address()
  expect(await failureWith({ PORT: String(port) }).finally(() => holder.close())).toBe(
    `The arena cannot start: port ${port} is in use. Stop what holds it, or set PORT to another.\n`,
  )
})

test('a PORT that is no number is refused', async () => {
  expect(await failureWith({ PORT: '80a' })).toContain('PORT is "80a". It must be a whole number')
})
