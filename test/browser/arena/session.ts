// What the browser scenes share. All of it runs inside a namespace.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { launchChromium } from '../chromium.ts'

const START = fileURLToPath(new URL('../../../demo/arena/start.ts', import.meta.url))

/** Runs what `npm start` runs. */
export const spawnArena = (env) =>
  spawn(process.execPath, ['--import', 'tsx', START], { env: { ...process.env, ...env }, stdio: 'pipe' })

/** Starts the arena and a browser. `errors` gathers whatever either of them complains of. */
export async function openArena() {
  const errors: string[] = []
  async function serve(port: string) {
    const server = spawnArena({ PORT: port })
    server.stderr.on('data', (text) => errors.push(`server: ${text}`))
    const ended = once(server, 'close').then(() => [`The server ended. ${errors}`])
    const printed = String((await Promise.race([once(server.stdout, 'data'), ended]))[0])
    const url = printed.match(/http:\S+/)?.[0]
    if (!url) throw new Error(printed)
    return { server, url }
  }
  const [{ server, url }, browser] = await Promise.all([serve('0'), launchChromium()])

  async function newPage({ width = 1100, height = 650, isPhone = false } = {}) {
    const page = await browser.newPage({ viewport: { width, height }, isMobile: isPhone, hasTouch: isPhone })
    page.setDefaultTimeout(90_000)
    page.on('pageerror', (error) => errors.push(String(error)))
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()))
    page.on('request', (request) => request.url().startsWith(url) || errors.push(`fetched ${request.url()}`))
    return page
  }
  async function join(screen = {}, search = '') {
    const page = await newPage(screen)
    await page.goto(url + search)
    await until(page, 'document.body.dataset.mode === "menu" && game.health > 0')
    return page
  }
  return { server, url, errors, newPage, join, serveAgain: () => serve(new URL(url).port) }
}

/** Waits for an expression to be true in a page, and returns its value. */
export const until = async (page, expression: string) =>
  (await page.waitForFunction(expression, undefined, { polling: 100 })).jsonValue()

/** Waits for a page to be in a mode. */
export const untilMode = (page, mode: string) => until(page, `document.body?.dataset.mode === '${mode}'`)

/** The panel's own count of on-screen hits, once it has reached `least`. */
export async function readTally(page, least: number) {
  const text = await until(
    page,
    `(text => Number(text.split(' ')[2]) >= ${least} && text)(document.getElementById('tally').textContent)`,
  )
  const [confirmed, onScreen] = text.match(/\d+/g).map(Number)
  return { confirmed, onScreen }
}
