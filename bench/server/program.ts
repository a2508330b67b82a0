// Every server and every crowd of bots is a process of its own, which the benchmark calls as it would an object.
import { spawn } from 'node:child_process'
import { on } from 'node:events'
import { availableParallelism } from 'node:os'
import { isAbsolute } from 'node:path'
import { fileURLToPath } from 'node:url'
import { build } from 'tsdown'

type Side = 'server' | 'bots'

/** A running program, with the calls that it has offered. */
export type Program<Calls> = Calls & { stop(): void }

/**
 * Bundles a folder's two programs as the package is built: the library in plain JavaScript, and its dependencies left as they are.
 * Run through tsx, they would pay for naming every closure that they make.
 */
export async function bundle(folder: string): Promise<Record<Side, string>> {
  const pathOf = (file: string): string => fileURLToPath(new URL(`${folder}/${file}`, import.meta.url))
  await build({
    config: false,
    entry: [pathOf('server.ts'), pathOf('bots.ts')],
    outDir: pathOf('dist'),
    deps: { neverBundle: (id) => !/^(\.|bitecs-rewind)/.test(id) && !isAbsolute(id) },
    dts: false,
    logLevel: 'error',
  })
  return { server: pathOf('dist/server.mjs'), bots: pathOf('dist/bots.mjs') }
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
