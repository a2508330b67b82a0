// Takes docs/images/arena.png again: `npx tsx test/browser/arena/screenshot.ts`.
import { fileURLToPath } from 'node:url'
import { inNamespace } from '../namespace.ts'
import { openArena, readTally, until, untilMode } from './session.ts'

/** The latest confirmed headshot on a bot nearby, which ran on for long enough to draw the next shot too. */
const PICK = `game.shots.findLast(({ verdict, hits, firedAt }, index, { [index + 1]: next }) =>
  verdict?.hits[0]?.zone === 'head' && hits[0]?.distance < 14 &&
  next?.hits[0]?.entity === hits[0].entity && next.firedAt - firedAt < 700)?.shot`

export default async function capture(path: string) {
  const { join } = await openArena()
  // It plays in a small window, which is quick to draw, and grows once the shot is frozen.
  const page = await join({ width: 480, height: 240 }, '?sharp')
  await page.fill('#name', 'You')
  await page.click('#tour-start')
  await readTally(page, 12)
  const number = await until(page, `(number => number > game.shots.at(-1).shot - 8 && number)(${PICK})`)
  await page.locator(`#shots button:has(:text-is("#${number}"))`).dispatchEvent('click')
  await untilMode(page, 'frozen')
  await page.setViewportSize({ width: 1440, height: 810 })
  await until(page, `document.getElementById('view').height === 810`)
  await page.screenshot({ path })
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  await inNamespace(new URL(import.meta.url), fileURLToPath(new URL('../../../docs/images/arena.png', import.meta.url)))
