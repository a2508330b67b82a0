// Where a request comes from.
import type { IncomingMessage } from 'node:http'
import { isIP, isIPv6 } from 'node:net'

/** These match what `networkOf` returns, which is nothing for a Unix socket. */
const LOCAL = /^($|127\.|0:0:0:0$)/
const PRIVATE = /^(10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.|f[cd]..:)/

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

/** Whether a request came in by loopback or a Unix socket, and so from this machine. */
export const isLocal = ({ socket }: IncomingMessage): boolean => LOCAL.test(networkOf(socket.localAddress))

/**
 * The network that a request comes from. Nothing rests on it but fair shares, so a proxy on a private address is
 * believed about whom it speaks for.
 */
export function addressOf({ socket, headers }: IncomingMessage): string {
  const peer = networkOf(socket.remoteAddress)
  const forwarded = String(headers['x-forwarded-for']).split(',').at(-1)?.trim() ?? ''
  return (LOCAL.test(peer) || PRIVATE.test(peer)) && isIP(forwarded) ? networkOf(forwarded) : peer
}
