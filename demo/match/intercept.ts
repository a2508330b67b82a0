import type { Channel, ClientTransport } from 'bitecs-rewind/net'

/** Sees a datagram, and passes it on or not, as it is or changed. `bytes` is reused once it returns. */
export type Filter = (bytes: Uint8Array, pass: (bytes: Uint8Array) => void) => void

/** What stands between a client and its transport. */
export interface Filters {
  send?: Filter
  receive?: Filter
}

const passOn: Filter = (bytes, pass) => pass(bytes)

/** Runs a client's datagrams through filters, as any script in its page could. */
export function intercept(transport: ClientTransport, { send = passOn, receive = passOn }: Filters): ClientTransport {
  return {
    async connect() {
      const inner = await transport.connect()
      const outer: Channel = {
        transport: inner.transport,
        reliable: inner.reliable,
        needsPacing: inner.needsPacing,
        send: (bytes) => send(bytes, (sent) => inner.send(sent)),
        close: () => inner.close(),
      }
      inner.onMessage = (bytes) => receive(bytes, (received) => outer.onMessage?.(received))
      inner.onClose = () => outer.onClose?.()
      return outer
    },
  }
}
