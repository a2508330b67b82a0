// The panel's sliders and switches.
import type { TimeRule } from 'bitecs-rewind/net'
import { type RoomRules, USUAL_RULES } from '../../shared/protocol.ts'
import type { Game } from '../game/game.ts'
import { restartTally } from '../game/shots.ts'
import { byId, setText } from './dom.ts'

const RULE_NOTES: Record<TimeRule, string> = {
  off: 'Shots meet the world as it is when they arrive.',
  ping: 'Rewinds by the average ping. Add jitter to see it slip.',
  echo: 'Rewinds to the very frame that you drew.',
}

/** The switch that each key works, so that the panel can be used in mid-play. */
const KEYS: Record<string, string> = {
  KeyH: 'hands-free',
  KeyG: 'drawing',
  KeyX: 'wall-hack',
  KeyF: 'fog',
  KeyC: 'cover',
}
const ROOM_SWITCHES = ['cover', 'fog'] as const

const field = (id: string): HTMLInputElement => byId(id)
const allFields = (): HTMLInputElement[] => [...document.querySelectorAll('input')]

/** Applies the name and the panel, now and whenever they change. Call it once the game has joined. */
export function bindSettings(game: Game): void {
  const rules = allFields().filter(({ name }) => name === 'rule')
  const bind = (inputs: HTMLInputElement[], apply: () => void): void => {
    for (const input of inputs) input.addEventListener('input', apply)
    apply()
  }

  bind([field('name')], () => game.send({ type: 'name', name: field('name').value }))
  const sliders = ['latency', 'jitter', 'loss'].map(field)
  bind(sliders, () => {
    const [latencyMs, jitterMs, lossPercent] = sliders.map(({ valueAsNumber }) => valueAsNumber)
    game.send({ type: 'link', latencyMs, jitterMs, loss: lossPercent / 100 })
    for (const { id, value, dataset } of sliders) setText(`${id}-value`, `${value}${dataset.unit}`)
    restartTally(game.shots)
  })
  bind(rules, () => {
    const rule = rules.find(({ checked }) => checked)?.value as TimeRule
    game.send({ type: 'rule', rule })
    setText('rule-note', RULE_NOTES[rule])
    restartTally(game.shots)
  })
  for (const type of ROOM_SWITCHES) {
    const send = (): void => game.send({ type, isOn: field(type).checked })
    field(type).addEventListener('input', send)
    // A newcomer takes the room as it is, unless it brings a setting back from before a reload.
    if (field(type).checked !== USUAL_RULES[type]) send()
  }

  addEventListener('keydown', ({ code, target, repeat, ctrlKey, metaKey, altKey }) => {
    if (target === field('name') || repeat || ctrlKey || metaKey || altKey) return
    if (code in KEYS) field(KEYS[code]).click()
    if (code === 'KeyV') game.spectate(true)
    if (code === 'KeyB') game.spectate(false)
    if (code === 'KeyT') rules[(rules.findIndex(({ checked }) => checked) + 1) % rules.length].click()
  })
}

let shownRules = USUAL_RULES

/** Follows the room's switches. News of anything else must not undo a click that is still on its way. */
export function showRules(rules: RoomRules): void {
  for (const id of ROOM_SWITCHES) if (rules[id] !== shownRules[id]) field(id).checked = rules[id]
  shownRules = rules
}

/** By the id of a field: whether a switch is on, or what any other field holds. */
export type Settings = Record<string, boolean | string>

const isSwitch = ({ type }: HTMLInputElement): boolean => type === 'checkbox' || type === 'radio'
const settingOf = (input: HTMLInputElement): boolean | string => (isSwitch(input) ? input.checked : input.value)

/** Changes fields as the player would, in the order given. */
export function setFields(settings: Settings): void {
  for (const input of Object.keys(settings).map(field)) {
    if (settingOf(input) === settings[input.id]) continue
    Object.assign(input, { [isSwitch(input) ? 'checked' : 'value']: settings[input.id] })
    input.dispatchEvent(new Event('input', { bubbles: true }))
  }
}

/** Puts back the name and the settings that this tab had before a reload, and notes each change from now on. */
export function keepSettings(): void {
  // A page always opens on its menu, so hands-free is not kept.
  const kept = allFields().filter(({ id }) => id !== 'hands-free')
  try {
    for (const { id } of kept) {
      const text = sessionStorage.getItem(id)
      if (text !== null) setFields({ [id]: JSON.parse(text) })
    }
  } catch {
    // A browser that blocks storage starts with the defaults.
    return
  }
  addEventListener('input', ({ target }) => {
    // Choosing one radio button clears the others, with no event.
    const changed = kept.filter((input) => input === target || input.type === 'radio')
    for (const input of changed) sessionStorage.setItem(input.id, JSON.stringify(settingOf(input)))
  })
}
