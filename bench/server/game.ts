// How the shared shooter is played here, by every server.
export const TICK_RATE = 60
export const SEND_RATE = 30
export const VIEW_DELAY_MS = 100
export const FIRE_GAP_MS = 250
