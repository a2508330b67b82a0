import { spawnSync } from 'node:child_process'
import { test } from 'vitest'
import { UNSHARE } from './namespace.ts'
import { PATH, programs } from './programs.ts'

type Program = keyof typeof programs

function whatIsMissing(needs: Program[]) {
  const absent = needs.find((name) => !programs[name])
  if (absent) return `${absent.toLowerCase()} is not on the PATH. Install it, or set ${absent} to its file.`
  const probe = spawnSync('unshare', [...UNSHARE, 'ip', 'link', 'set', 'lo', 'up'], { env: { PATH } })
  if (probe.status !== 0) return 'No network namespace can be made. That takes Linux, unshare and iproute2.'
}

/** Tests that need these programs in a namespace. Without them one is skipped with a warning, or fails if CI is set. */
export const testWith =
  (...needs: Program[]) =>
  (name: string, run: () => Promise<void>, timeoutMs = 120_000) =>
    test(
      name,
      ({ skip }) => {
        const missing = whatIsMissing(needs)
        if (!missing) return run()
        if (process.env.CI && process.env.CI !== 'false') throw new Error(`CI must run the browser tests. ${missing}`)
        process.stderr.write(`\n!!! SKIPPED A BROWSER TEST: ${name}\n!!! ${missing}\n\n`)
        skip(missing)
      },
      timeoutMs,
    )

/** A test that needs Chromium in a namespace. */
export const browserTest = testWith('CHROMIUM')
