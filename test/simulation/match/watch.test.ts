import { expect, test } from 'vitest'
import { parseLink } from '../../../demo/match/links.ts'
import { measureWatching } from '../../../demo/match/modes/watch.ts'

test.each(['mobile', 'scans'])(
  "on %s, spectators and kill-cams show the killer's aim on the head, start in time, and cost fewer bytes than play",
  async (name) => {
    const { rows } = await measureWatching([parseLink(name)], { players: 2, dummies: 2, seed: 1, shots: 150 })
    expect(rows.map(({ watcher }) => watcher)).toEqual(['spectator', 'kill-cam'])
    for (const { kills, shotMeets, cameraMeets, startMs, allowedMs, both } of rows) {
      expect(kills).toBeGreaterThan(140)
      expect(shotMeets).toBeGreaterThanOrEqual(0.99)
      expect(cameraMeets).toBeGreaterThan(0.75)
      expect(startMs).toBeLessThan(allowedMs)
      expect(both).toBeLessThan(1)
    }
  },
)
