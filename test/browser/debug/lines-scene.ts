import { readFileSync } from 'node:fs'
import { launchChromium } from '../chromium.ts'
import { servePage } from '../page.ts'

export default async function () {
  const { port } = await servePage(new URL('./lines-page.ts', import.meta.url))
  const page = await (await launchChromium(['--enable-unsafe-swiftshader'])).newPage()
  await page.goto(`http://127.0.0.1:${port}`)
  const report = readFileSync(new URL('../../unit/debug/version-1.jsonl', import.meta.url), 'utf8').split('\n')[0]
  const thin = await page.evaluate(`game.countColors(${report}, 2)`)
  const thick = await page.evaluate(`game.countColors(${report}, 6)`)
  return { thin, thick }
}
