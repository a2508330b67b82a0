import { measureBrawl } from './modes/brawl.ts'
import { measureCheats } from './modes/cheats.ts'
import { measureClient } from './modes/client.ts'
import { measureCover } from './modes/cover.ts'
import { measureJumps } from './modes/jump.ts'
import { compareRules } from './modes/rules.ts'
import { measureWatching } from './modes/watch.ts'
import { parseOptions, USAGE } from './options.ts'
import { formatTable } from './report.ts'
import { VENUES } from './venue.ts'

const MODES = {
  rules: compareRules,
  jump: measureJumps,
  cheats: measureCheats,
  cover: measureCover,
  brawl: measureBrawl,
  client: measureClient,
  watch: measureWatching,
}

async function main(args: string[]): Promise<string> {
  const { mode, links, transport, json, ...settings } = parseOptions(args)
  if (mode === 'help') return USAGE
  if (!json)
    console.log(
      `${settings.players + settings.dummies} players at ${settings.tickRate} Hz, seed ${settings.seed}, ${transport} transport\n`,
    )
  const { rows, tables, caption } = await MODES[mode](links, { ...settings, createVenue: VENUES[transport] })
  return json ? JSON.stringify({ rows }) : [...tables.map(formatTable), caption].join('\n\n')
}

try {
  console.log(await main(process.argv.slice(2)))
} catch (error) {
  console.error(`match: ${(error as Error).message}`)
  process.exitCode = 1
}
