// What runs in the namespace: `npm start` in a game that `create` wrote, and two players in Chromium.
import { spawn } from 'node:child_process'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { stripVTControlCharacters } from 'node:util'
import { launchChromium } from '../browser/chromium.ts'

const PATIENCE_MS = 120_000

/** Starts the game, and returns the port that it prints. */
async function start(folder, fail) {
  const game = spawn('npm', ['start', '--loglevel=error', '--', '--ping', '100'], { cwd: folder })
  game.stderr.on('data', (text) => fail(String(text)))
  for await (const line of createInterface(game.stdout)) {
    const port = stripVTControlCharacters(line).match(/http:\/\/127\.0\.0\.1:(\d+)/)?.[1]
    if (port) return port
  }
  throw new Error('The game ended without printing an address.')
}

/**
 * Runs in the page. The game has no hooks for tests, but Vite hands out the very modules that it runs. It is text, so
 * that no compiler rewrites its imports.
 */
const HANDLES = `(async () => {
  const names = ['page/game', 'page/camera', 'page/controls', 'page/scene', 'page/models', 'shared/state', 'shared/character']
  const game = Object.assign({}, ...(await Promise.all(names.map((name) => import('/src/' + name + '.ts')))))
  game.others = () => game.targets.entities().filter((eid) => eid !== game.client.entity)
  /** Keeps the crosshair on a player's chest. The camera swings as it turns, so it takes a few tries to settle. */
  game.follow = (eid) => {
    for (let tries = 0; tries < 4; tries++) {
      const { x, y, z } = game.pointAbove(eid, 1.1).sub(game.camera.position).normalize()
      Object.assign(game.look, { yaw: Math.atan2(-x, -z), pitch: Math.asin(y) })
      game.followPlayer(game.client.entity)
    }
    requestAnimationFrame(() => game.follow(eid))
  }
  /** Draws one frame, and returns the number of colours in it. */
  game.draw = () => {
    const gl = game.renderer.getContext()
    const pixels = new Uint8Array(4 * gl.drawingBufferWidth * gl.drawingBufferHeight)
    window.isDrawing = true
    game.renderer.render(game.scene, game.camera)
    window.isDrawing = false
    gl.readPixels(0, 0, gl.drawingBufferWidth, gl.drawingBufferHeight, gl.RGBA, gl.UNSIGNED_BYTE, pixels)
    return new Set(new Uint32Array(pixels.buffer)).size
  }
  window.game = game
})()`

/** With no graphics card, a page draws too slowly to play by. So WebGL fills in pixels only when the test asks. */
const DRAW_ON_DEMAND = `for (const name of ['clear', 'drawArrays', 'drawElements']) {
  const draw = WebGL2RenderingContext.prototype[name]
  WebGL2RenderingContext.prototype[name] = function (...args) {
    if (window.isDrawing) draw.apply(this, args)
  }
}`

/** Plays the game in `folder`, and saves pictures in the folder `screenshots`, if there is one. */
export default function (folder, screenshots) {
  // The first error that the server or a page reports ends the run.
  return new Promise((resolve, reject) => {
    play(folder, screenshots, (text) => reject(new Error(text))).then(resolve, reject)
  })
}

async function play(folder, screenshots, fail) {
  const port = await start(folder, fail)
  const browser = await launchChromium()
  const downloads = []

  async function open(host) {
    const page = await browser.newPage({ viewport: { width: 640, height: 400 } })
    page.setDefaultTimeout(PATIENCE_MS)
    page.on('pageerror', (error) => fail(error.message))
    page.on('console', (message) => message.type() === 'error' && fail(message.text()))
    page.on('request', (request) => request.url().endsWith('.glb') && downloads.push(request.url().split('/').at(-1)))
    await page.addInitScript(DRAW_ON_DEMAND)
    await page.goto(`http://${host}:${port}`)
    await page.getByText('Click to play').waitFor()
    await page.evaluate(HANDLES)
    return page
  }
  const page = await open('localhost')
  async function photograph(name) {
    if (!screenshots) return
    await page.evaluate(() => game.draw())
    await page.screenshot({ path: join(screenshots, `${name}.png`) })
  }
  await photograph('1-joined')
  await page.mouse.click(320, 200)
  await page.getByText('Click to play').waitFor({ state: 'hidden' })

  // How far has the player moved when the first two inputs that say so have left, and neither has been answered?
  await page.evaluate(async () => {
    const { client, pointAbove } = game
    const start = pointAbove(client.entity, 0)
    game.firstSteps = (async () => {
      while (client.pendingInputs.filter(({ forward }) => forward).length < 2) await new Promise(requestAnimationFrame)
      return pointAbove(client.entity, 0).distanceTo(start)
    })()
  })
  await page.keyboard.down('KeyW')
  const firstSteps = await page.evaluate(() => game.firstSteps)
  await photograph('2-running')
  await page.keyboard.up('KeyW')

  /** Holds the trigger until one more hit shows, and returns the page's counts in that very frame. */
  async function hitOnce() {
    const [, before] = (await page.locator('#network').textContent()).match(/shown (\d+)/)
    await page.evaluate((before) => {
      game.counts = (async () => {
        const counts = document.querySelector('#network')
        while (counts.textContent.includes(`shown ${before} `)) await new Promise(requestAnimationFrame)
        dispatchEvent(new MouseEvent('mouseup'))
        return counts.textContent
      })()
    }, before)
    await page.mouse.down()
    const counts = await page.evaluate(() => game.counts)
    await page.mouse.up()
    return counts
  }

  await page.evaluate(() => game.follow(game.others()[0]))
  const firstHit = await hitOnce()
  await photograph('3-hit')

  // A bot that is hit shoots back. If it had just run behind cover, it calms down and must be hit again.
  const death = page.getByText(/Deaths [1-9]/)
  while (await death.waitFor({ timeout: 9000 }).then(() => false, Boolean)) await hitOnce()
  await photograph('4-dead')
  await page.getByText(/Health 100 .* Deaths [1-9]/).waitFor()

  await page.mouse.down()
  await page.getByText(/Kills [1-9]/).waitFor()
  await page.mouse.up()
  await photograph('5-kill')
  await page.waitForFunction(() => game.others().length === 1)
  const tally = await page.locator('#network').textContent()
  const files = downloads.toSorted()

  const second = await open('127.0.0.1')
  for (const each of [page, second]) await each.waitForFunction(() => game.others().length === 2)
  const transports = await Promise.all([page, second].map((each) => each.evaluate(() => game.client.transport)))
  await second.close()
  await page.waitForFunction(() => game.others().length === 1)
  const colours = await page.evaluate(() => game.draw())
  return { firstSteps, colours, firstHit, tally, files, transports }
}
