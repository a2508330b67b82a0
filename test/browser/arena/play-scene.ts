// One player joins, moves and fires; a second joins; then the server stops, and the page reloads when it is back.
import { once } from 'node:events'
import { openArena, until, untilMode } from './session.ts'

const PLAYERS_SEEN = `game.picture.figures.filter((each) => !each.isBot).map((each) => each.model.position.toArray())`
const NO_WEBGL = `
  const { getContext } = HTMLCanvasElement.prototype
  HTMLCanvasElement.prototype.getContext = function (kind, ...rest) {
    return kind === '2d' ? getContext.call(this, kind, ...rest) : null
  }`
const NAME = '<img src=x>&lt;'

export default async function () {
  const { server, url, errors, join, newPage, serveAgain } = await openArena()
  const first = await join()
  await first.fill('#name', NAME)
  await first.click('#play')
  await until(first, 'document.pointerLockElement?.id === "view"')

  await first.keyboard.down('KeyW')
  await until(first, 'game.eye.z < 6')
  await first.keyboard.up('KeyW')
  await first.keyboard.down('Space')
  await until(first, 'game.eye.y > 2')
  await first.keyboard.up('Space')
  await first.keyboard.press('KeyE')
  await until(first, 'game.picture.components.Motion.dashWait[game.client.entity] > 0')
  await first.evaluate('dispatchEvent(new MouseEvent("mousemove", { movementX: 100, movementY: -200 }))')
  await until(first, 'game.client.pendingInputs.at(-1)?.pitch > 0.3')
  await first.mouse.down()
  await first.mouse.up()
  await first.waitForSelector('#shots button')
  const shot = await first.evaluate('({ aim: game.shots[0].directions[0], status: game.shots[0].verdict.status })')
  const rounds = await first.innerText('#ammo')
  await first.keyboard.press('KeyR')
  await until(first, 'document.getElementById("ammo").textContent === "20 / 20"')
  await first.keyboard.press('KeyT')
  const note = await until(first, 'document.getElementById("notes").textContent.match(/Rewind.*/)?.[0]')

  const second = await join({ width: 640, height: 400 })
  const places = await Promise.all([first, second].map((page) => page.evaluate('game.eye.toArray()')))
  const seen = await Promise.all(
    [first, second].map((page) => until(page, `${PLAYERS_SEEN}.length && ${PLAYERS_SEEN}`)),
  )
  await until(second, 'document.querySelectorAll("#scores tr").length === 7')
  const names = await second.locator('#scores td:first-child').allTextContents()
  const images = await second.locator('img').count()
  await second.click('#cover')
  await until(first, 'document.getElementById("cover").checked')
  await second.close()
  await until(first, `${PLAYERS_SEEN}.length === 0`)
  const errorsInPlay = [...errors]

  const adviceIn = async (page) => {
    await page.goto(url)
    return (await page.waitForSelector('#trouble')).innerText().finally(() => page.close())
  }
  const cutOff = await newPage()
  await cutOff.route('**/.wrtc/**', (route) => route.abort())
  await cutOff.routeWebSocket(/./, (socket) => socket.close())
  const flat = await newPage()
  await flat.addInitScript(NO_WEBGL)
  const advice = [await adviceIn(cutOff), await adviceIn(flat)]

  await first.evaluate('document.exitPointerLock()')
  await first.fill('#latency', '120')
  server.kill('SIGINT')
  await Promise.all([once(server, 'close'), untilMode(first, 'lost')])
  const loss = await first.innerText('#trouble')
  await first.click('#retry')
  await serveAgain()
  await untilMode(first, 'menu')
  await until(
    first,
    `game.scores.some(({ name }) => name === ${JSON.stringify(NAME)}) && game.client.stats.rttMs > 110`,
  )
  const kept = [await first.inputValue('#latency'), await first.isChecked('#rule-off')]
  return { url, shot, rounds, note, places, seen, typed: NAME, names, images, errors: errorsInPlay, advice, loss, kept }
}
