// What kind of network a channel's `address` names. That is an IPv4 address, or the first four groups of an IPv6 one.

/** A Unix socket has the empty address. */
const LOCAL = /^($|127\.|0:0:0:0$)/
/** The private ranges, the one that hosting platforms use inside (100.64.0.0/10), and the link-local ones. */
const PRIVATE =
  /^(10\.|192\.168\.|172\.(1[6-9]|2\d|3[01])\.|100\.(6[4-9]|[7-9]\d|1[01]\d|12[0-7])\.|169\.254\.|f[cd]..:|fe80:)/

/** Whether an address is this machine's own. */
export const isLocalAddress = (address: string): boolean => LOCAL.test(address)

/** Whether an address is on the internet, and so neither this machine's nor a private network's. */
export const isPublicAddress = (address: string): boolean => !LOCAL.test(address) && !PRIVATE.test(address)
