// Round trip as a line, and how far back each shot was judged as a dot.
import type { Game } from '../game/game.ts'
import { byId, setText } from './dom.ts'

const SPAN_MS = 12_000
const GRID_MS = 200
const LABEL_WIDTH = 26
const COLOR = { grid: '#2a303d', label: '#8d97ab', roundTrip: '#c9a2ff', rewind: '#5fe3c0' }

/** Makes the function that takes a sample and redraws the graph. */
export function createGraph(): (game: Game, nowMs: number) => void {
  const canvas = byId<HTMLCanvasElement>('graph')
  const pen = canvas.getContext('2d', { willReadFrequently: true }) as CanvasRenderingContext2D
  let trips: { at: number; ms: number }[] = []

  return ({ client, shots }, nowMs) => {
    const isRecent = ({ at }: { at: number }): boolean => nowMs - at < SPAN_MS
    trips = [...trips.filter(isRecent), { at: nowMs, ms: client.stats.rttMs }]
    const depths = shots.flatMap(({ firedAt: at, judged }) => (judged ? { at, ms: judged.rewindMs } : []))
    setText('round-trip', `${Math.round(client.stats.rttMs)} ms`)
    setText('view-delay', `${Math.round(client.stats.viewDelayMs)} ms`)
    setText('transport', `over ${client.transport === 'webrtc' ? 'WebRTC' : 'WebSocket'}`)
    setText('depth', depths.length > 0 ? `${depths[depths.length - 1].ms} ms` : '–')

    const { clientWidth: width, clientHeight: height } = canvas
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio })
    pen.scale(devicePixelRatio, devicePixelRatio)
    const dots = depths.filter(isRecent)
    const topMs = GRID_MS * Math.max(2, ...[...trips, ...dots].map(({ ms }) => Math.ceil(ms / GRID_MS)))
    const xOf = (at: number): number => width - 3 - ((width - LABEL_WIDTH - 7) * (nowMs - at)) / SPAN_MS
    const yOf = (ms: number): number => height - 6 - ((height - 12) * ms) / topMs

    Object.assign(pen, { font: '10px system-ui, sans-serif', textAlign: 'right', textBaseline: 'middle' })
    for (const ms of [0, topMs / 2, topMs]) {
      pen.fillStyle = COLOR.grid
      pen.fillRect(LABEL_WIDTH + 4, Math.round(yOf(ms)), width, 1)
      pen.fillStyle = COLOR.label
      pen.fillText(String(ms), LABEL_WIDTH, yOf(ms))
    }
    Object.assign(pen, { strokeStyle: COLOR.roundTrip, lineWidth: 1.5, fillStyle: COLOR.rewind })
    for (const { at, ms } of trips) pen.lineTo(xOf(at), yOf(ms))
    pen.stroke()
    for (const { at, ms } of dots) pen.fillRect(xOf(at) - 1.5, yOf(ms) - 1.5, 3, 3)
  }
}
