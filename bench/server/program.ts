// Every server and every crowd of bots is a process of its own, which the benchmark calls as it would an object.
import { spawn } from 'node:child_process'
import { on } from 'node:events'
import { readFileSync } from 'node:fs'
import { availableParallelism } from 'node:os'
import { join, resolve } from 'node:path'
import { fileURLToPath } from 'node:url'
import { buildPrograms } from '../bundle.ts'

type Side = 'server' | 'bots'

const HERE = resolve(fileURLToPath(new URL('../..', import.meta.url)))
/** Another checkout's bots are given this checkout's copy of this file, so that both servers meet the same play. */
const PILOT = 'demo/shooter/pilot.ts'

/** A running program, with the calls that it has offered. */
export type Program<Calls> = Calls & { stop(): void }

/** Bundles the two programs in a folder of a checkout's benchmark, and returns their paths. */
export async function bundle(folder: string, checkout = HERE): Promise<Record<Side, string>> {
  const root = resolve(checkout)
  const outDir = join(HERE, 'bench/server', folder, 'dist', root === HERE ? 'own' : 'other')
  const readPilot = (id: string): string | undefined =>
    id === join(root, PILOT) ? readFileSync(join(HERE, PILOT), 'utf8') : undefined
  await buildPrograms({
    entry: ['server.ts', 'bots.ts'].map((file) => join(root, 'bench/server', folder, file)),
    outDir,
    tsconfig: join(root, 'tsconfig.json'),
    plugins: [{ name: 'same-pilot', load: readPilot }],
  })
  return { server: join(outDir, 'server.mjs'), bots: join(outDir, 'bots.mjs') }
}

/** Starts a bundle. On Linux a server is held to the first core, and bots to the others. */
export function start<Calls>(script: string, side: Side): Program<Calls> {
  const cores = side === 'server' ? '0' : `1-${availableParallelism() - 1}`
  const pin = process.platform === 'linux' && availableParallelism() > 1 ? ['taskset', '--cpu-list', cores] : []
  const [command, ...args] = [...pin, process.execPath, script]
  const child = spawn(command, args, {
    env: { ...process.env, NODE_ENV: 'production' },
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  })
  async function call(name: string, values: unknown[]): Promise<unknown> {
    child.send({ name, values })
    // Colyseus sends messages of its own to a parent, which it takes for a process manager.
    for await (const [message] of on(child, 'message', { close: ['exit'] })) if (message.answers) return message.result
    throw new Error(`${script} ended during "${name}".`)
  }
  return new Proxy({} as Program<Calls>, {
    get: (_, name: string) =>
      name === 'stop' ? () => child.kill('SIGKILL') : (...values: unknown[]) => call(name, values),
  })
}
