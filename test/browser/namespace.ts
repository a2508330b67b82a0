import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { fileURLToPath } from 'node:url'
import { PATH } from './programs.ts'

/** The namespace's own address. Nothing outside can reach it, and nothing inside can get out. */
export const NAMESPACE_IP = '10.77.0.1'

// With an interface and a default route, Chromium behaves as a player's does, and needs no flag for WebRTC.
// The interfaces get no IPv6 address: it would appear a second or two late, and Chromium would abort waiting requests.
const NETWORK = `
  ip link set lo up
  ip link add near type veth peer name far
  for end in near far; do ip link set $end addrgenmode none || true; done
  ip address add ${NAMESPACE_IP}/24 dev near
  ip link set near up
  ip link set far up
  ip route add default via 10.77.0.254`

/** Arguments of `unshare`. With process ids of its own, everything in the namespace ends when the script does. */
export const UNSHARE = ['--map-root-user', '--net', '--pid', '--mount-proc', '--kill-child']

/**
 * Calls the default export of `script` with `args`, in a new process in a network namespace of its own, and returns
 * its result. Both travel as JSON. Start servers and browsers in there, since Chromium binds every interface it finds.
 */
export async function inNamespace(script: URL, ...args: unknown[]) {
  const node = [process.execPath, '--import', 'tsx', fileURLToPath(new URL('inside.ts', import.meta.url))]
  const shell = ['sh', '-ec', `${NETWORK}\nexec "$@"`, 'sh']
  const child = spawn('unshare', [...UNSHARE, ...shell, ...node, script.href, JSON.stringify(args)], {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
    env: { ...process.env, PATH },
  })
  let outcome: { result?; error?: string } | undefined
  child.on('message', (message) => {
    outcome = message
  })
  const [code, signal] = await once(child, 'close')
  if (!outcome) throw new Error(`${script.pathname} ended with ${signal ?? `code ${code}`} and no result.`)
  if (outcome.error) throw new Error(outcome.error)
  return outcome.result
}
