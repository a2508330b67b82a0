// What runs in the namespace.
import { skeleton } from '../../demo/character/server.ts'
import { launchChromium, servePage } from './browser.ts'

/** Only a page with these headers gets a clock finer than 100 µs. */
const ISOLATED = { 'cross-origin-opener-policy': 'same-origin', 'cross-origin-embedder-policy': 'require-corp' }

/** Loads the page, and returns its table. */
export default async function measure(): Promise<{ version: string; rows: unknown }> {
  const { port } = await servePage(new URL('./page.ts', import.meta.url))
  const browser = await launchChromium()
  const page = await browser.newPage()
  await page.route('**', async (route) => {
    const response = await route.fetch()
    await route.fulfill({ response, headers: { ...response.headers(), ...ISOLATED } })
  })
  await page.goto(`http://127.0.0.1:${port}`)
  return { version: browser.version(), rows: await page.evaluate(`game.measure(${JSON.stringify(skeleton)})`) }
}
