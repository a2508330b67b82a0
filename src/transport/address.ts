// Tells clients apart, so that what is scarce can be shared among them. Nothing but fairness rests on it.
import type { IncomingMessage } from 'node:http'
import { isIP, isIPv6 } from 'node:net'

/** Networks that only a proxy of the game would come from. A Unix socket has none. */
const PRIVATE = /^($|127\.|10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.|0:0:0:0$|f[cd]..:)/

const IPV6_GROUPS = 8
/** One subscriber has a whole /64. */
const SUBSCRIBER_GROUPS = 4

/** An IPv4 address, or the network of an IPv6 one. */
export function networkOf(ip = ''): string {
  if (!isIPv6(ip) || ip.includes('.')) return ip.slice(ip.lastIndexOf(':') + 1)
  const [before, after = []] = ip.split('::').map((half) => half.split(':').filter(Boolean))
  const zeros = Array<string>(IPV6_GROUPS - before.length - after.length).fill('0')
  return [...before, ...zeros, ...after].slice(0, SUBSCRIBER_GROUPS).join(':')
}

/** The network that a request comes from. A proxy on a private address is believed about whom it speaks for. */
export function addressOf({ socket, headers }: IncomingMessage): string {
  const peer = networkOf(socket.remoteAddress)
  const forwarded = String(headers['x-forwarded-for']).split(',').at(-1)?.trim() ?? ''
  return PRIVATE.test(peer) && isIP(forwarded) ? networkOf(forwarded) : peer
}
