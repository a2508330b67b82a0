import type { LinkConditions } from 'bitecs-rewind/net'

/** The conditions that every client of a match plays under. */
export interface MatchLink {
  name: string
  conditions: Partial<LinkConditions>
  viewDelayMs: number
  maxRewindMs: number
  /** The mean length of the hitches of each client's page; 0 for none. */
  hitchMs: number
  /** Whether it carries an ordered stream, which sends again what is lost. */
  isStream: boolean
}

const DEFAULTS = { up: 0, down: 0, jitter: 0, loss: 0, view: 100, window: 500, stall: 0, hitch: 0, stream: 0 }

function link(name: string, values: Partial<typeof DEFAULTS>): MatchLink {
  const { up, down, jitter, loss, view, window, stall, hitch, stream } = { ...DEFAULTS, ...values }
  const conditions = { upMs: up, downMs: down, jitterMs: jitter, loss, stallMs: stall }
  return { name, conditions, viewDelayMs: view, maxRewindMs: window, hitchMs: hitch, isStream: stream > 0 }
}

/** The links that lose and delay single packets. */
export const LINKS = [
  link('lan', { up: 2, down: 2, jitter: 0.5, view: 50 }),
  link('broadband', { up: 25, down: 25, jitter: 3, loss: 0.005, view: 50 }),
  link('wifi', { up: 35, down: 35, jitter: 12, loss: 0.02 }),
  link('asymmetric', { up: 120, down: 20, jitter: 5, loss: 0.01 }),
  link('mobile', { up: 70, down: 50, jitter: 25, loss: 0.1, view: 150, window: 700 }),
  link('far', { up: 200, down: 200, jitter: 2, window: 700 }),
]

/** The links on which everything stops now and then. */
export const STALLING_LINKS = [
  link('scans', { up: 20, down: 20, jitter: 5, loss: 0.005, stall: 200 }),
  link('hitches', { up: 25, down: 25, jitter: 3, loss: 0.005, hitch: 125 }),
  link('stream', { up: 75, down: 75, jitter: 2, loss: 0.02, stream: 1 }),
]

export const ALL_LINKS = [...LINKS, ...STALLING_LINKS]

const MAX_DELAY_MS = 5000

/** Reads the name of a link, or a list such as `up=200,down=200,jitter=0,loss=0,view=100`. */
export function parseLink(text: string): MatchLink {
  const named = ALL_LINKS.find(({ name }) => name === text.trim())
  if (named) return named
  const values = { ...DEFAULTS }
  const seen = new Set<string>()
  for (const part of text.split(',')) {
    const [key, value, ...rest] = part.split('=').map((word) => word.trim())
    if (!Object.hasOwn(values, key) || value === undefined || rest.length > 0) {
      const names = ALL_LINKS.map(({ name }) => name).join(', ')
      throw new Error(
        `--link does not understand ${JSON.stringify(part)}: give values as in up=200,down=200,jitter=0,loss=0,view=100, or one of ${names}.`,
      )
    }
    if (seen.has(key)) throw new Error(`--link gives ${key} twice: give it once.`)
    seen.add(key)
    values[key as keyof typeof values] = key === 'loss' ? parseLoss(value) : parseDelay(key, value)
  }
  return link(text, values)
}

/** Reads a plain decimal number, 0 or more. Anything else is NaN, where `Number` would read '' as 0. */
export const parseDecimal = (text: string): number => (/^(\d+\.?\d*|\.\d+)$/.test(text) ? Number(text) : Number.NaN)

function parseLoss(text: string): number {
  const share = text.endsWith('%') ? parseDecimal(text.slice(0, -1)) / 100 : parseDecimal(text)
  if (share < 1) return share
  throw new Error(`loss in --link is ${JSON.stringify(text)}, but must be a share below 1, such as 0.02 or 2%.`)
}

function parseDelay(key: string, text: string): number {
  const delayMs = parseDecimal(text.replace(/ms$/, ''))
  if (delayMs <= MAX_DELAY_MS) return delayMs
  throw new Error(`${key} in --link is ${JSON.stringify(text)}, but must be from 0 to ${MAX_DELAY_MS} milliseconds.`)
}
