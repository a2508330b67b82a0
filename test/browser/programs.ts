import { existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'

/** The PATH, with the folders that hold ip, nft and nginx. */
export const PATH = `${process.env.PATH}:/usr/sbin:/sbin`

/** The file that the environment's `variable` names, or else the first of `names` on the PATH. */
function find(variable: string, ...names: string[]) {
  const onPath = names.flatMap((name) => PATH.split(delimiter).map((folder) => join(folder, name)))
  return (process.env[variable] ? [process.env[variable]] : onPath).find(existsSync)
}

/** The file of each program that a test may need, by the variable that can name it. */
export const programs = {
  CHROMIUM: find('CHROMIUM', 'chromium', 'chromium-browser', 'google-chrome'),
  FIREFOX: find('FIREFOX', 'firefox-esr', 'firefox'),
  XVFB: find('XVFB', 'Xvfb'),
  NFT: find('NFT', 'nft'),
  NGINX: find('NGINX', 'nginx'),
  NEWEST_NODE: find('NEWEST_NODE'),
  BUN: find('BUN', 'bun'),
  DENO: find('DENO', 'deno'),
  OPENSSL: find('OPENSSL', 'openssl'),
}
