// The menu, the tour's second step and a frozen shot, on each size of screen. Given a folder, it leaves a picture of each there.
import { openArena, until, untilMode } from './session.ts'

const SCREENS = {
  phone: { upright: [360, 640], side: [740, 340] },
  computer: { narrow: [850, 600], laptop: [1100, 650], desktop: [1920, 1080] },
}

/** Runs in the page: which of the parts on show overlap, or reach off the screen. */
const findFaults = (selector: string) => `(() => {
  const parts = [...document.querySelectorAll('${selector}')]
    .filter((part) => part.checkVisibility())
    .map((part) => [part.id || part.tagName, part.getBoundingClientRect()])
  const overlap = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1
  return parts.flatMap(([name, box], index) => [
    ...(box.left < 0 || box.top < 0 || box.right > innerWidth + 1 || box.bottom > innerHeight + 1 ? [name + ' is off the screen'] : []),
    ...parts.slice(0, index).filter(([, other]) => overlap(box, other)).map(([other]) => name + ' covers ' + other),
  ])
})()`

const PARTS = {
  menu: '#menu, #panel',
  playing: 'table, #notes, #feed, #kit, #legend, #crosshair, #panel',
  frozen: '#view, #report-close, #report-sentence',
}

export default async function (folder?: string) {
  const { errors, join } = await openArena()
  const screens = []
  for (const [device, sizes] of Object.entries(SCREENS)) {
    const isPhone = device === 'phone'
    const page = await join({ isPhone })
    const press = (selector) => (isPhone ? page.tap(selector) : page.click(selector))
    const toggle = (id) => page.evaluate(`document.getElementById('${id}').click()`)
    await toggle('drawing')

    for (const [name, [width, height]] of Object.entries(sizes)) {
      await page.setViewportSize({ width, height })
      const faults = []
      const look = async (mode) => {
        await untilMode(page, mode)
        faults.push(...(await page.evaluate(findFaults(PARTS[mode]))))
        if (folder)
          await page.waitForTimeout(1000).then(() => page.screenshot({ path: `${folder}/${name}-${mode}.png` }))
      }
      await look('menu')
      const newest = await page.evaluate('game.shots.at(-1)?.shot ?? 0')
      await press('#tour-start')
      await press('#tour-next')
      await toggle('wall-hack')
      const number = await until(page, `game.shots.find(({ shot, judged }) => shot > ${newest} && judged)?.shot`)
      await look('playing')
      const button = page.locator(`#shots button:has(:text-is("#${number}"))`)
      await button.scrollIntoViewIfNeeded()
      const { x, y } = await button.boundingBox()
      // A finger is slow: another shot is listed between the look and the tap.
      const last = await page.evaluate('game.shots.at(-1).shot')
      await until(page, `document.getElementById('shots').textContent.includes('#${last + 1}')`)
      await (isPhone ? page.touchscreen.tap(x + 20, y + 10) : page.mouse.click(x + 20, y + 10))
      await look('frozen')
      if ((await page.textContent('#report-number')) !== `Shot #${number}`) faults.push('another shot was picked')
      await press('#report-close')
      await press('#tour-end')
      screens.push({ name, faults, view: await page.locator('#view').boundingBox() })
    }
    await page.close()
  }
  return { screens, errors }
}
