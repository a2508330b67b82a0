import { readReport } from 'bitecs-rewind/debug'
import { expect } from 'vitest'
import { browserTest } from '../browser-test.ts'
import { inNamespace } from '../namespace.ts'

const TIMEOUT_MS = 300_000

browserTest(
  'in Chromium a player joins, moves and fires, sees a second player, is told of trouble, and comes back with the server',
  async () => {
    const played = await inNamespace(new URL('play-scene.ts', import.meta.url))
    const { places, seen, shot } = played
    expect(played.errors).toEqual([])
    expect(played.url).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/$/)

    expect(places[0][2]).toBeLessThan(6)
    expect(shot.status).toBe('miss')
    expect(shot.aim[0]).toBeGreaterThan(0.1)
    expect(shot.aim[1]).toBeGreaterThan(0.3)
    expect(played.rounds).toMatch(/^1\d \/ 20$/)
    expect(played.note).toBe('Rewind is off')
    const feetOf = ([x, , z]) => [[expect.closeTo(x, 1), 0, expect.closeTo(z, 1)]]
    expect(seen).toEqual([feetOf(places[1]), feetOf(places[0])])

    expect(played.names).toContain(played.typed)
    expect(played.images).toBe(0)
    expect(played.advice[0]).toContain('The server cannot be reached. Check your connection')
    expect(played.advice[1]).toContain('This browser cannot draw 3D.')
    expect(played.loss).toMatch(/^Lost the server/)
    expect(played.kept).toEqual(['120', true])
  },
  TIMEOUT_MS,
)

browserTest(
  'in Chromium the tour shows what it says, and at 200 ms hands-free confirms at least 95% with rewind on and under 15% with it off',
  async () => {
    const { welcome, on, off, hit, miss, saved, transport, encoding, errors } = await inNamespace(
      new URL('hands-free-scene.ts', import.meta.url),
      40,
    )
    console.log(
      `Confirmed with rewind: ${on.confirmed} of ${on.onScreen}. Without: ${off.confirmed} of ${off.onScreen}.`,
    )
    expect(errors).toEqual([])
    expect(on.confirmed / on.onScreen).toBeGreaterThanOrEqual(0.95)
    expect(off.confirmed / off.onScreen).toBeLessThan(0.15)

    expect(Object.keys(hit.colors).filter((color) => hit.colors[color] > 0)).toEqual(['blue', 'red', 'white', 'yellow'])
    expect(hit.card).toMatch(/Rewound by\s+[2-7]\d\d ms/)
    expect(miss.card).toMatch(/Rewound by\s+0 ms/)
    expect(miss.card).toMatch(/You hit .+ on your screen\. Rewind is off/)
    expect(saved.name).toBe(`shot-${readReport(saved.text).verdict.id}.json`)
    expect(welcome).toMatch(/lag compensation library.+npm install bitecs-rewind/s)
    expect([transport, encoding]).toEqual(['over WebRTC', 'gzip'])
  },
  TIMEOUT_MS,
)

browserTest(
  'in Chromium, from a phone to a desktop, the game has room, nothing covers anything, and Resume is in reach',
  async () => {
    const { screens, errors } = await inNamespace(new URL('screens-scene.ts', import.meta.url))
    expect(errors).toEqual([])
    expect(screens).toHaveLength(5)
    for (const { name, view, faults } of screens) {
      expect({ name, faults }).toEqual({ name, faults: [] })
      expect(Math.min(view.width, view.height)).toBeGreaterThan(300)
    }
  },
  TIMEOUT_MS,
)
