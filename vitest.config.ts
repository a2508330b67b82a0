import { resolve } from 'node:path'
import { defineConfig } from 'vitest/config'
import tsconfig from './tsconfig.json' with { type: 'json' }

// Tests import the library by its published names, which lead to the source as they do for the type checker.
const alias = Object.entries(tsconfig.compilerOptions.paths).map(([name, [file]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: resolve(import.meta.dirname, file),
}))

/** Tests with real sockets or a browser run last, one file at a time, so that no other test steals their time. */
const realTime = ['test/{unit/geckos,unit/websocket,browser}/**/*.test.ts', 'test/**/*{geckos,browser}*.test.ts']

export default defineConfig({
  resolve: { alias },
  test: {
    // WebRTC does not run in worker threads.
    pool: 'forks',
    testTimeout: 60_000,
    projects: [
      {
        extends: true,
        test: { name: 'virtual time', include: ['test/**/*.test.ts'], exclude: [...realTime, 'test/package/**'] },
      },
      {
        extends: true,
        test: { name: 'real time', include: realTime, fileParallelism: false, sequence: { groupOrder: 1 } },
      },
    ],
  },
})
