import { resolve } from 'node:path'
import { defineConfig } from 'vitest/config'
import type { Reporter } from 'vitest/node'
import tsconfig from './tsconfig.json' with { type: 'json' }

// Tests import the library by its published names, which lead to the source as they do for the type checker.
const alias = Object.entries(tsconfig.compilerOptions.paths).map(([name, [file]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: resolve(import.meta.dirname, file),
}))

/**
 * Tests on a virtual clock share a process, and Node imports their modules itself. That is much quicker, since the
 * library is loaded and optimised once. So they must undo any stub that they make, and cannot use `vi.mock`.
 */
const inVirtualTime = {
  isolate: false,
  execArgv: ['--import', 'tsx'],
  experimental: { viteModuleRunner: false, nodeLoader: false },
}

/** A shared machine can stall a test in real time, so CI gives it a second try. */
const retry = process.env.CI ? 1 : 0

/** Names each test that needed its second try, with the first one's error, since that may still be a fault. */
const secondTries: Reporter = {
  onTestCaseResult(test): void {
    if (test.diagnostic()?.flaky) console.warn(`Passed at the second try: ${test.fullName}`, test.result().errors)
  },
}

/** Tests in real time run after the others and one file at a time, so that no other test takes their time. */
const inRealTime = { retry, fileParallelism: false, sequence: { groupOrder: 1 } }

/** The quick tests over sockets also run after the others. They mostly wait, so a few files run side by side. */
const mostlyWaiting = { retry, maxWorkers: 3, sequence: { groupOrder: 2 } }

/** The quick tests that need a process of their own: they open sockets on loopback, or replace a module. */
const isolated = ['test/unit/{geckos,websocket,examples}/**/*.test.ts', 'test/unit/manual/deploying.test.ts']

/** The long tests that play over real sockets. */
const overSockets = ['test/simulation/dedicated.test.ts']

/** In CI the simulations get only the time that the other checks leave, so one may stand still for minutes. */
const patient = { testTimeout: 600_000, hookTimeout: 600_000 }

// Each script in package.json picks its projects by name. `npx vitest run <file>` finds a file in any of them.
const projects = [
  { name: 'unit', include: ['test/unit/**/*.test.ts'], exclude: isolated, ...inVirtualTime },
  { name: 'unit-isolated', include: isolated, ...mostlyWaiting },
  { name: 'simulation', include: ['test/simulation/**/*.test.ts'], exclude: overSockets, ...inVirtualTime, ...patient },
  { name: 'simulation-sockets', include: overSockets, ...inRealTime },
  { name: 'browser', include: ['test/browser/**/*.test.ts'], ...inRealTime },
  {
    name: 'package',
    include: ['test/package/**/*.test.ts'],
    globalSetup: 'test/package/setup.ts',
    testTimeout: 300_000,
    hookTimeout: 300_000,
    ...inRealTime,
  },
]

export default defineConfig({
  resolve: { alias },
  test: {
    // WebRTC does not run in worker threads.
    pool: 'forks',
    testTimeout: 120_000,
    reporters: ['default', secondTries],
    projects: projects.map((test) => ({ extends: true, test })),
  },
})
