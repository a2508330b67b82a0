import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { programs } from './programs.ts'

/** Starts Firefox, on a virtual screen since it has no WebGL without one. Call it only from a script that `inNamespace` runs. */
export async function launchFirefox() {
  const { launch } = await import('puppeteer-core')
  // With no socket in /tmp, the screen is the namespace's own.
  const screen = spawn(programs.XVFB, ['-displayfd', '1', '-nolisten', 'unix'], { stdio: ['ignore', 'pipe', 'ignore'] })
  const [number] = await once(screen.stdout, 'data')
  const env = { ...process.env, DISPLAY: `:${Number(number)}` }
  return launch({ browser: 'firefox', executablePath: programs.FIREFOX, headless: false, env, timeout: 120_000 })
}
