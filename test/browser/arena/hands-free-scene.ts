// The tour from end to end, with a count of hands-free hits in its first two steps.
import { readFile } from 'node:fs/promises'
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

async function readFrozenShot(page) {
  await untilMode(page, 'frozen')
  const colors = await until(page, `(colors => colors.red > 0 && colors)(${COUNT_COLORS})`)
  return { colors, card: await page.innerText('#report') }
}

export default async function (hits: number) {
  const { errors, join, url } = await openArena()
  const page = await join()
  const next = () => page.click('#tour-next')
  const welcome = await page.innerText('#menu')
  await page.click('#tour-start')
  const on = await readTally(page, hits)
  const newest = await until(page, `game.shots.findLast(({ verdict, judged }) => judged && verdict?.hits.length).shot`)
  await page.locator(`#shots button:has(:text-is("#${newest}"))`).click()
  const hit = await readFrozenShot(page)

  await next()
  await until(page, `!(Number(document.getElementById('tally').textContent.split(' ')[2]) >= ${hits})`)
  const off = await readTally(page, hits)
  await next()
  const miss = await readFrozenShot(page)
  const [download] = await Promise.all([page.waitForEvent('download'), page.click('#report-json')])
  const saved = { name: download.suggestedFilename(), text: await readFile(await download.path(), 'utf8') }

  await next()
  await next()
  await until(page, `/fog withholds [2-5]/.test(document.getElementById('notes').textContent)`)
  await next()
  await until(page, `document.getElementById('notes').textContent.includes('sees 5 of 5')`)
  await next()
  await until(page, `game.client.watching?.agoMs === 0 && document.getElementById('watch-name').textContent === 'Tick'`)
  await next()
  await untilMode(page, 'menu')

  const transport = await page.innerText('#transport')
  const script = await fetch(new URL(await page.getAttribute('script', 'src'), url))
  return { welcome, on, off, hit, miss, saved, transport, encoding: script.headers.get('content-encoding'), errors }
}
