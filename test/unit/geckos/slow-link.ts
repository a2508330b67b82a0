import { createSocket } from 'node:dgram'
import { once } from 'node:events'
import { connect, createServer } from 'node:net'

/**
 * A NAT at `ip` that delays both TCP and UDP, for any number of clients. Give the room its `publicAddress`, call
 * `leadTo` with the room's transport, and give the clients its `url`.
 */
export async function openSlowLink(ip: string, rttMs: number) {
  const sockets = new Set()
  let isOpen = true
  const later = (action) => setTimeout(() => isOpen && action(), rttMs / 2)
  let room = { port: 0, udpPort: 0 }

  const tcp = createServer({ pauseOnConnect: true }, (near) => {
    const far = connect(room.port, ip)
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.setNoDelay().on('error', () => {}))
      from.on('data', (bytes) => later(() => to.write(bytes))).on('close', () => later(() => to.end()))
    }
    // TCP's own handshake takes a round trip.
    setTimeout(() => near.resume(), rttMs)
  })

  const mappings = new Map()
  const pass = (socket, packet, port, address) => link.passesUdp && later(() => socket.send(packet, port, address))
  const udp = createSocket('udp4', (packet, { port, address }) => {
    if (!mappings.has(port))
      mappings.set(port, createSocket('udp4', (reply) => pass(udp, reply, port, address)).bind(0, ip))
    pass(mappings.get(port), packet, room.udpPort, ip)
  })

  await Promise.all([once(tcp.listen(0, ip), 'listening'), once(udp.bind(0, ip), 'listening')])
  const link = {
    url: `http://${ip}:${tcp.address().port}`,
    publicAddress: { ip, port: udp.address().port },
    passesUdp: true,
    leadTo({ port, udpPort }) {
      room = { port, udpPort }
    },
    close() {
      isOpen = false
      for (const socket of sockets) socket.destroy()
      for (const each of [tcp, udp, ...mappings.values()]) each.close()
    },
  }
  return link
}
