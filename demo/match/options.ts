import { parseArgs } from 'node:util'
import { MAX_PLAYERS } from '../shooter/rules.ts'
import { ALL_LINKS, LINKS, type MatchLink, parseDecimal, parseLink } from './links.ts'
import type { MatchSettings } from './play.ts'

const TRANSPORTS = ['simulated', 'geckos', 'websocket'] as const

export const USAGE = `Usage: npm run match -- [options]

  --link LINK         ${ALL_LINKS.map(({ name }) => name).join(', ')}, or values such as
                      up=90,down=90,jitter=5,loss=2%,view=100,window=500,stall=200,hitch=125,stream=1.
                      May be repeated. Default: all nine.
  --players N         Clients, from 2 to ${MAX_PLAYERS / 2}. Default 16; 2 with --cheats.
  --dummies N         Further players, whom the server moves itself. Default 0.
  --seed N            Default 1.
  --shots N           The fewest shots at heads on a link. Default 2000; 200 in real time; 10000 with --jump or --brawl.
  --tick-rate N       Default 64.
  --send-rate N       Snapshots a second. Default: the net server's.
  --push MS           For how long a hit pushes its target, with --client. Default 100.
  --adapt             Turns on adaptViewDelay.
  --paced             Simulated channels stand for WebRTC, so the server paces its sending.
  --transport NAME    simulated (the default); or, in real time, geckos (WebRTC) or websocket.
  --json              Print only the rows, as JSON.

In place of the four rules, one of:
  --jump              How soon the echo rule recovers when the round trip jumps by 100 ms.
  --brawl             How many hits count amid deaths, reloads, dashes and cameras. Default links: broadband, and 200 ms.
  --cheats            What cheating clients gain.
  --client            How often a predicted hit is right, and how late tracers are. Default: 10 players, all links.
  --cover             What cover protection takes away. Default link: 250 ms there and back.
  --watch             How truly spectators and kill-cams show a headshot. Default: 4 players, each with one of both.`

const MODES = ['jump', 'brawl', 'cheats', 'cover', 'client', 'watch'] as const
const USUAL_LINKS = {
  rules: ALL_LINKS,
  client: ALL_LINKS,
  watch: ALL_LINKS,
  jump: LINKS,
  cheats: LINKS,
  cover: [parseLink('up=125,down=125,jitter=3,loss=0.005,view=100')],
  brawl: ['broadband', 'up=100,down=100,jitter=3,loss=2%'].map(parseLink),
}

/** What the command line asks for. */
export interface Options extends Required<Omit<MatchSettings, 'createVenue'>> {
  mode: (typeof MODES)[number] | 'rules' | 'help'
  links: MatchLink[]
  transport: (typeof TRANSPORTS)[number]
  json: boolean
}

const text = { type: 'string' } as const
const flag = { type: 'boolean' } as const
const OPTIONS = {
  link: { ...text, multiple: true },
  players: text,
  dummies: text,
  'tick-rate': text,
  'send-rate': text,
  push: text,
  adapt: flag,
  paced: flag,
  seed: text,
  shots: text,
  transport: text,
  json: flag,
  jump: flag,
  brawl: flag,
  cheats: flag,
  cover: flag,
  client: flag,
  watch: flag,
  help: { ...flag, short: 'h' },
} as const

/** Reads the command line, or throws an error of one sentence. */
export function parseOptions(args: string[]): Options {
  const values = readValues(args)
  const transport = TRANSPORTS.find((name) => name === (values.transport ?? 'simulated'))
  if (!transport)
    throw new Error(`--transport is ${JSON.stringify(values.transport)}, but must be one of ${TRANSPORTS.join(', ')}.`)
  if (values.paced && transport !== 'simulated')
    throw new Error('--paced is for simulated channels: leave out --transport.')
  const [mode = 'rules', another] = MODES.filter((name) => values[name])
  if (another) throw new Error(`--${mode} and --${another} are different matches: give one of them.`)
  if (values.push && !values.client) throw new Error('--push is for --client: leave it out.')
  if (values.cheats && values.shots) throw new Error('--cheats plays for a fixed time: leave out --shots.')
  if (transport !== 'simulated' && mode !== 'rules')
    throw new Error(`--${mode} needs the virtual clock of the simulated transport: leave out --transport.`)
  const players = parseWhole(
    '--players',
    values.players ?? (values.cheats ? '2' : values.client ? '10' : values.watch ? '4' : '16'),
    2,
    values.watch ? MAX_PLAYERS / 8 : MAX_PLAYERS / 2,
  )
  const usualShots = transport !== 'simulated' ? 200 : values.jump || values.brawl ? 10_000 : 2000
  return {
    mode: values.help ? 'help' : mode,
    links: values.link?.map(parseLink) ?? USUAL_LINKS[mode],
    players,
    dummies: parseWhole('--dummies', values.dummies ?? '0', 0, MAX_PLAYERS / 2),
    tickRate: parseWhole('--tick-rate', values['tick-rate'] ?? '64', 1, 1000),
    pushMs: parseWhole('--push', values.push ?? '100', 0, 1000),
    net: {
      ...(values['send-rate'] && { sendRate: parseWhole('--send-rate', values['send-rate'], 1, 1000) }),
      ...(values.adapt && { adaptViewDelay: true }),
    },
    peer: { transport: values.paced ? 'webrtc' : undefined },
    seed: parseWhole('--seed', values.seed ?? '1', 0, 2 ** 32 - 1),
    shots: parseWhole('--shots', values.shots ?? String(usualShots), 1, 100_000),
    transport,
    json: values.json ?? false,
  }
}

function readValues(args: string[]): ReturnType<typeof parseArgs<{ options: typeof OPTIONS }>>['values'] {
  try {
    return parseArgs({ args, options: OPTIONS }).values
  } catch (error) {
    const [sentence] = (error as Error).message.split(/\.(?:\s|$)/)
    throw new Error(`${sentence}: --help lists the options.`)
  }
}

function parseWhole(option: string, given: string, min: number, max: number): number {
  const value = parseDecimal(given)
  if (Number.isInteger(value) && value >= min && value <= max) return value
  throw new Error(`${option} is ${JSON.stringify(given)}, but must be a whole number from ${min} to ${max}.`)
}
