// What runs in the namespace: `npm start` with no settings, and a browser at the address that it prints. It watches
// only the browser's own interfaces, so it holds whatever the page looks like.
import { spawn } from 'node:child_process'
import { createInterface } from 'node:readline'
import { launchChromium } from './chromium.ts'
import { launchFirefox } from './firefox.ts'

/** Runs in the page, before its script. */
const WATCH = `
  window.seen = { sent: 0, received: 0, drawn: 0 }
  const count = ({ prototype }, method, onCall) => {
    const original = prototype[method]
    prototype[method] = function (...args) {
      onCall(this)
      return original.apply(this, args)
    }
  }
  for (const [transport, kind] of Object.entries({ webrtc: RTCDataChannel, websocket: WebSocket }))
    count(kind, 'send', (channel) => {
      if (seen.sent++ === 0) channel.addEventListener('message', () => seen.received++)
      seen.transport = transport
    })
  count(WebGL2RenderingContext, 'drawElements', () => seen.received > 100 && seen.drawn++)`

async function start() {
  const { PORT, ARENA_HOST, ...env } = process.env
  const { stdout } = spawn('npm', ['start', '--no-update-notifier'], { env, stdio: ['ignore', 'pipe', 'inherit'] })
  for await (const line of createInterface(stdout)) if (line.includes('http:')) return line.match(/http:\S+/)[0]
  throw new Error('npm start ended without an address.')
}

export default async function run(name: 'Chromium' | 'Firefox') {
  const [url, browser] = await Promise.all([start(), name === 'Firefox' ? launchFirefox() : launchChromium()])
  const page = await browser.newPage()
  const errors = []
  page.on('pageerror', (error) => errors.push(String(error)))
  page.setDefaultTimeout(120_000)
  await (name === 'Firefox' ? page.evaluateOnNewDocument(WATCH) : page.addInitScript(WATCH))
  await page.goto(url)
  // Only a client that has joined gets and answers this many packets.
  await page.waitForFunction('seen.sent > 100 && seen.drawn > 100').catch(async (cause) => {
    throw new Error(await page.evaluate('JSON.stringify([seen, document.body.innerText])'), { cause })
  })
  return { transport: await page.evaluate('seen.transport'), errors }
}
