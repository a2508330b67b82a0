// Where a request comes from.
import type { IncomingMessage } from 'node:http'
import { isIP, isIPv6 } from 'node:net'
import { isLocalAddress, isPublicAddress } from '../../net/address.ts'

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
export const isLocal = ({ socket }: IncomingMessage): boolean => isLocalAddress(networkOf(socket.localAddress))

/** Some proxies write the port too, as in "203.0.113.7:51234" or "[2001:db8::7]:51234". */
const withoutPort = (hop: string): string => hop.replace(/^\[(.*)\](:\d+)?$|^([\d.]+):\d+$/, '$1$3')

/**
 * The network that a request comes from. Each proxy on the way adds its own client to X-Forwarded-For, so the list is
 * read from its end. Only a proxy on a private address is believed, since anyone can write that header.
 */
export function addressOf({ socket, headers }: IncomingMessage): string {
  let address = networkOf(socket.remoteAddress)
  for (const hop of String(headers['x-forwarded-for']).split(',').reverse()) {
    const ip = withoutPort(hop.trim())
    if (isPublicAddress(address) || !isIP(ip)) break
    address = networkOf(ip.toLowerCase())
  }
  return address
}
