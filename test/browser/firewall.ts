import { execFileSync } from 'node:child_process'
import { programs } from './programs.ts'

/**
 * Drops, without a word, each arriving packet that meets one of `matches`, until the returned function is called.
 * Call it only from a script that `inNamespace` runs.
 */
export function drop(...matches: string[]) {
  const rules = matches.map((match) => `${match} drop;`).join(' ')
  execFileSync(programs.NFT, [`table inet test { chain input { type filter hook input priority 0; ${rules} }; }`])
  return () => execFileSync(programs.NFT, ['delete table inet test'])
}

/** Matches all UDP. */
export const UDP = 'meta l4proto udp'
