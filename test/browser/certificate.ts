import { execFileSync } from 'node:child_process'
import { programs } from './programs.ts'

/** A new private key and a certificate that it has signed itself, in one PEM text. */
export function createCertificate() {
  const command = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=game -keyout -'
  return execFileSync(programs.OPENSSL, command.split(' '), { encoding: 'utf8', stdio: ['ignore', 'pipe', 'ignore'] })
}
