// How a client joins over WebSocket. A page can set no header on the request and read no status from its answer, so
// the login travels as subprotocols, and the verdict as a first message or a close code.

/** The subprotocol that the server selects. */
export const SUBPROTOCOL = 'bitecs-rewind'

/** Starts the subprotocol that holds the token, in base64url. Unlike a query, it stays out of access logs. */
export const TOKEN_PREFIX = 'token.'

/** Starts the subprotocol that names a WebRTC offer, whose login this socket takes over. */
export const OFFER_PREFIX = 'offer.'

/** The text with which the server lets a client in. All that follows is datagrams. A server may also start with those. */
export const WELCOME = 'welcome'

/** A refusal closes the socket with this code plus its HTTP status. */
export const REFUSAL_CODE_BASE = 4000
