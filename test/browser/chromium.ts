import { programs } from './programs.ts'

/** Starts headless Chromium. Call it only from a script that `inNamespace` runs. */
export async function launchChromium(args: string[] = []) {
  const { chromium } = await import('playwright-core')
  return chromium.launch({ executablePath: programs.CHROMIUM, args })
}
