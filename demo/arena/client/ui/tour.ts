// Leads a visitor through what the library does. Each step sets the whole panel, so it works whatever came before.
import type { TimeRule } from 'bitecs-rewind/net'
import { Vector3 } from 'three'
import { anglesTo } from '../../shared/aim.ts'
import { SCREENS } from '../../shared/level.ts'
import { outcomeOf } from '../game/explain.ts'
import type { Game } from '../game/game.ts'
import type { Inspector } from '../inspector.ts'
import { byId, setText } from './dom.ts'
import { type Settings, setFields } from './settings.ts'

interface Step {
  title: string
  text: string
  /** Default 'echo'. */
  rule?: TimeRule
  /** Where it differs from `USUAL`. */
  settings: Settings
  /** Freeze the latest lost hit, face the bots behind the gate, or spectate. */
  action?: 'freeze' | 'face' | 'spectate'
}

const USUAL: Settings = {
  latency: '200',
  jitter: '0',
  loss: '0',
  'hands-free': false,
  'wall-hack': false,
  fog: true,
}

const STEPS: Step[] = [
  {
    title: 'With lag compensation',
    text: 'You have 200 ms of lag, and the page is aiming for you. The server rewinds to the frame that you saw, so every hit counts.',
    settings: { 'hands-free': true },
  },
  {
    title: 'Without it',
    text: 'Rewind is now off. The aim is as good as before, but each bot has run on by the time that the shot arrives.',
    rule: 'off',
    settings: { 'hands-free': true },
  },
  {
    title: 'Why that missed',
    text: 'Here is a lost hit, frozen. The solid figure is what you saw, and the red hitboxes are what the server judged.',
    rule: 'off',
    settings: { 'hands-free': true },
    action: 'freeze',
  },
  {
    title: 'An average is not enough',
    text: 'Many games rewind by the average ping, as the server now does. With jitter that loses hits. Choose Echo below to get them back.',
    rule: 'ping',
    settings: { 'hands-free': true, jitter: '50' },
  },
  {
    title: 'A wall-hack finds little',
    text: 'This cheat shows everyone whom your page is sent. Two bots are behind the gate, but fog of war keeps them from your page.',
    settings: { 'wall-hack': true },
    action: 'face',
  },
  {
    title: 'The same cheat, with no fog',
    text: 'Now the server sends everyone, as most games do. The bots behind the gate appear in orange.',
    settings: { 'wall-hack': true, fog: false },
    action: 'face',
  },
  {
    title: 'Through other eyes',
    text: 'You are spectating, and see what that fighter sees. A kill-cam does the same for the seconds before your death.',
    settings: {},
    action: 'spectate',
  },
]

const HIDEOUT = SCREENS[0].bounds.clone().union(SCREENS[1].bounds).getCenter(new Vector3()).setY(1.65)

/** The tour. */
export interface Tour {
  readonly isRunning: boolean
  /** Call it before each frame. */
  update: () => void
}

/** Makes the tour's buttons work. */
export function createTour(game: Game, inspector: Inspector): Tour {
  let at = -1
  let isFreezeDue = false

  /** An index outside the steps ends the tour. */
  function goTo(index: number): void {
    const step: Step | undefined = STEPS[index]
    at = step ? index : -1
    isFreezeDue = step?.action === 'freeze'
    inspector.resume()
    setFields({ ...USUAL, [`rule-${step?.rule ?? 'echo'}`]: true, ...step?.settings })
    game.spectate(step?.action === 'spectate')
    byId('tour').hidden = !step
    if (!step) return
    byId('tour').className = step.action ?? ''
    setText('tour-count', `Step ${at + 1} of ${STEPS.length}`)
    setText('tour-title', step.title)
    setText('tour-text', step.text)
    setText('tour-next', at + 1 < STEPS.length ? 'Next' : 'Finish')
    byId('panel').scrollTo(0, 0)
  }
  byId('tour-start').addEventListener('click', () => goTo(0))
  byId('tour-back').addEventListener('click', () => goTo(at - 1))
  byId('tour-next').addEventListener('click', () => goTo(at + 1))
  byId('tour-end').addEventListener('click', () => goTo(-1))

  return {
    get isRunning() {
      return at >= 0
    },
    update() {
      if (STEPS[at]?.action === 'face' && !game.isHandsFree && !document.pointerLockElement)
        Object.assign(game.input, anglesTo(game.eye, HIDEOUT))
      const lost =
        isFreezeDue && game.shots.findLast((shot) => shot.verdict && shot.judged && outcomeOf(shot).word === 'Lost')
      if (!lost) return
      isFreezeDue = false
      inspector.freeze(lost)
    },
  }
}
