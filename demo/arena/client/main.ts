// Joins the game, and runs it with its view and its panel.
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { loadMannequin } from '../../character/three.ts'
import { createGame } from './game/game.ts'
import { woundsOf } from './game/shots.ts'
import { createInspector } from './inspector.ts'
import { bindControls } from './ui/controls.ts'
import { byId, isChecked } from './ui/dom.ts'
import { createGraph } from './ui/graph.ts'
import { correctHit, showHit, showMessage, showNotes, updateHud } from './ui/hud.ts'
import { bindMenu } from './ui/menu.ts'
import { createShotList, showTally } from './ui/readout.ts'
import { bindSettings, keepSettings, showRules } from './ui/settings.ts'
import { setMode, showFailure, showLoss, tryAgain } from './ui/status.ts'
import { createTour } from './ui/tour.ts'
import { createLiveView } from './view/live.ts'
import { createStage } from './view/stage.ts'

const PANEL_MS = 200

const now = (): number => performance.now()

async function main(): Promise<void> {
  const canvas = byId<HTMLCanvasElement>('view')
  const stage = createStage(canvas)
  const mannequin = await loadMannequin()
  const live = createLiveView(stage, () => game)
  const inspector = createInspector(stage, mannequin, (isOn) => game.send({ type: 'study', isOn }))
  const game = createGame(mannequin, now, {
    onFire(shot) {
      live.fire(shot)
      showHit(woundsOf(shot))
    },
    onVerdict(shot) {
      if (shot.verdict?.isMispredicted) correctHit(shot)
      inspector.draw(shot)
    },
    onEvent: { ...live.onEvent, blastHit: () => showHit([{}]) },
    onImpact: live.onImpact,
    onWatchedShot(shot) {
      live.onWatchedShot(shot)
      showHit(shot.hits)
    },
    onMessage(message) {
      if (message.type === 'welcome') inspector.reportsPath = message.reportsPath
      if (message.type === 'room') showRules(message.rules)
      showMessage(message)
    },
    onClose: (reason) => showLoss(reason, game.client.transport),
  })
  // For the browser's console, and the tests.
  Object.assign(globalThis, { game })

  // The first frame is slow. Drawn now, it is not taken for a slow link.
  live.update(true, false, 0)
  await stage.render(0)

  await game.client.connect(geckosClient())
  bindSettings(game)
  bindMenu(game, canvas, inspector)
  bindControls(game, canvas)

  const tour = createTour(game, inspector)
  const drawGraph = createGraph()
  const listShots = createShotList(inspector.freeze)
  let frameAt = now()

  function play(): void {
    tour.update()
    game.isHandsFree = isChecked('hands-free') && !inspector.isFrozen && !document.hidden
    game.frame()
  }

  async function frame(): Promise<void> {
    const frameMs = now() - frameAt
    frameAt += frameMs
    play()
    if (game.client.state !== 'connected') return
    live.update(!inspector.isFrozen, isChecked('wall-hack'), frameMs)
    inspector.update()
    updateHud(game, frameAt)
    const isBusy = game.isHandsFree || tour.isRunning || game.client.watching || document.pointerLockElement
    setMode(inspector.isFrozen ? 'frozen' : isBusy ? 'playing' : 'menu')
    await stage.render(frameMs, inspector.isFrozen)
    requestAnimationFrame(frame)
  }
  frame()

  setInterval(() => {
    // A hidden tab gets no frames, and must still take its messages.
    if (document.hidden) play()
    if (game.client.state !== 'connected') return
    showTally(game)
    showNotes(game)
    listShots(game.shots)
    drawGraph(game, now())
  }, PANEL_MS)
}

keepSettings()
byId('retry').addEventListener('click', tryAgain)
main().catch(showFailure)
