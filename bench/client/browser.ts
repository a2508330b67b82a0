// The browser tests' helpers. Tests are not type-checked, so they are loaded by URL and described here.
import type { Browser } from 'playwright-core'

interface Helpers {
  inNamespace<Result>(script: URL, ...args: unknown[]): Promise<Result>
  launchChromium(): Promise<Browser>
  servePage(entry: URL): Promise<{ port: number }>
}

const load = (name: string): Promise<object> => import(new URL(`../../test/browser/${name}.ts`, import.meta.url).href)

export const { inNamespace, launchChromium, servePage }: Helpers = Object.assign(
  {},
  ...(await Promise.all(['namespace', 'chromium', 'page'].map(load))),
)
