// geckos.io's signalling, and the session descriptions that it carries.

/** What `geckosServer` says of itself in an offer. A stock geckos.io server says nothing of the kind. */
export interface RoomDetails {
  /** Where the client's packets must get to, in words. */
  udp: string
  /** Whether the room takes a WebSocket instead. */
  fallback: boolean
}

/** The server's reply to a client that asks to join. */
export interface Offer {
  id: string
  localDescription: { type: 'offer'; sdp: string }
  /** geckos.io hands this field to the client's script, and a stock server fills it as its game likes. */
  userData?: { bitecsRewind?: RoomDetails }
}

/** An address at which the server takes UDP, as WebRTC spells it. */
export interface IceCandidate {
  candidate: string
  sdpMid: string
}

/** All that one end of a data channel needs to know of the other, and the form of each. */
const ATTRIBUTES = [
  /^a=ice-ufrag:[\w+/=-]{4,256}$/m,
  /^a=ice-pwd:[\w+/=-]{22,256}$/m,
  /^a=fingerprint:sha-(1|224|256|384|512) [\dA-Fa-f]{2}(:[\dA-Fa-f]{2}){19,63}$/m,
  /^a=setup:(active|passive|actpass)$/m,
]

/**
 * A new description with the credentials of `sdp`, and nothing else of it. So an offer gives away no address, and an
 * answer can name none: the server dials nobody, and learns where a client is from its packets. Throws if one is missing.
 */
export function minimalSdp(sdp: string): string {
  const credentials = ATTRIBUTES.map((form) => {
    const line = form.exec(sdp)?.[0]
    if (!line) throw new Error(`The description has no line like ${form.source}`)
    return line
  })
  return [
    'v=0',
    'o=- 0 0 IN IP4 0.0.0.0',
    's=-',
    't=0 0',
    'a=group:BUNDLE 0',
    'm=application 9 UDP/DTLS/SCTP webrtc-datachannel',
    'c=IN IP4 0.0.0.0',
    'a=mid:0',
    'a=ice-options:trickle',
    'a=sctp-port:5000',
    ...credentials,
    '',
  ].join('\r\n')
}
