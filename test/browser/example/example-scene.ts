// What runs in the namespace: the networked example as it is started by hand, and two players in Chromium.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { createServer } from 'vite'
import { launchChromium } from '../chromium.ts'

export default async function (screenshot) {
  await import('../../../examples/networked/server.ts')
  const root = fileURLToPath(new URL('../../../examples/networked', import.meta.url))
  const cacheDir = mkdtempSync(join(tmpdir(), 'example-'))
  await (await createServer({ root, cacheDir, configLoader: 'native', logLevel: 'error' })).listen()
  const browser = await launchChromium()
  const errors = []
  const scoreOf = (page, pattern) => page.getByText(pattern).textContent({ timeout: 90_000 })
  async function open() {
    const page = await browser.newPage()
    page.on('pageerror', (error) => errors.push(error.message))
    await page.goto('http://127.0.0.1:5173', { timeout: 90_000 })
    return page
  }
  const [shooter, target] = [await open(), await open()]
  for (const page of [shooter, target]) await scoreOf(page, /^2 playing/)

  await target.keyboard.press('KeyD', { delay: 500 })
  const { x, y, width, height } = await shooter.locator('canvas').boundingBox()
  await shooter.mouse.move(x + width - 10, y + height / 2)
  await shooter.mouse.down()
  // Each hit jolts the target a quarter of a metre up, so three or four land before it is out of the line.
  const score = await scoreOf(shooter, /confirmed: [3-9]/)
  if (screenshot) await shooter.screenshot({ path: screenshot })
  rmSync(cacheDir, { recursive: true })
  return { score, errors }
}
