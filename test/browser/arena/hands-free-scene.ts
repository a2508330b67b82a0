// Hands-free at 200 ms with rewind on and then off, all through the panel; then a frozen miss, and the keys.
import { openArena, readTally, until, untilMode } from './session.ts'

/** Runs in the page: how many of the view's pixels have each colour of the debug drawing. */
const COUNT_COLORS = `(() => {
  const view = document.getElementById('view')
  const pen = new OffscreenCanvas(view.width, view.height).getContext('2d')
  pen.drawImage(view, 0, 0)
  const { data } = pen.getImageData(0, 0, view.width, view.height)
  const count = (rgb) => data.filter((_, at) => at % 4 === 0 && rgb.every((part, index) => Math.abs(data[at + index] - part) < 12)).length
  return { blue: count([47, 123, 255]), red: count([255, 47, 47]), white: count([255, 255, 255]), yellow: count([255, 230, 0]) }
})()`

async function freeze(page, outcome: string) {
  await page.hover('#shots', { position: { x: 20, y: 30 } })
  await page.locator('#shots button', { hasText: outcome }).first().click()
  await untilMode(page, 'frozen')
  const colors = await until(page, `(colors => colors.red > 0 && colors)(${COUNT_COLORS})`)
  const card = await page.innerText('#report')
  await page.click('#report-close')
  await untilMode(page, 'playing')
  return { colors, card }
}

export default async function (hits: number) {
  const { errors, join, url } = await openArena()
  const page = await join()
  await page.click('#watch')
  const on = await readTally(page, hits)
  const hit = await freeze(page, 'confirmed')

  await page.click('[value=off]')
  await until(page, `!(Number(document.getElementById('tally').textContent.split(' ')[2]) >= ${hits})`)
  const off = await readTally(page, hits)
  const miss = await freeze(page, 'on screen only')

  const transport = await page.innerText('#transport')
  const script = await fetch(new URL(await page.getAttribute('script', 'src'), url))
  const startX = await page.evaluate('game.eye.x')
  await page.keyboard.down('KeyD')
  await until(page, `Math.abs(game.eye.x - ${startX}) > 1`)
  await page.keyboard.press('Escape')
  await untilMode(page, 'menu')
  return { on, off, hit, miss, transport, encoding: script.headers.get('content-encoding'), errors }
}
