import { resolve } from 'node:path'
import { defineConfig } from 'vitest/config'
import tsconfig from './tsconfig.json' with { type: 'json' }

// Tests import the library by its published names, which lead to the source as they do for the type checker.
const alias = Object.entries(tsconfig.compilerOptions.paths).map(([name, [file]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: resolve(import.meta.dirname, file),
}))

/** The tests of `npm test` that open real sockets, on loopback. */
const sockets = ['test/unit/{geckos,websocket}/**/*.test.ts', 'test/unit/manual/deploying.test.ts']

/** Tests in real time run after the others and one file at a time, so that no other test takes their time. */
const inRealTime = { fileParallelism: false, sequence: { groupOrder: 1 } }

// Each script in package.json picks its projects by name. `npx vitest run <file>` finds a file in any of them.
const projects = [
  { name: 'unit', include: ['test/unit/**/*.test.ts'], exclude: sockets },
  { name: 'sockets', include: sockets, ...inRealTime },
  { name: 'simulation', include: ['test/simulation/**/*.test.ts'] },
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
    testTimeout: 60_000,
    projects: projects.map((test) => ({ extends: true, test })),
  },
})
