// How surely and how quickly Chromium joins. The browser tests play the same scenes with fewer joins.
import { inNamespace } from '../client/browser.ts'
import { median, printTable } from '../harness.ts'

const scenes = new URL('../../test/browser/game-scene.ts', import.meta.url)
const play = <Result>(scene: string, joins: number): Promise<Result> => inNamespace(scenes, scene, { joins })
const onWebRtc = (outcomes: string[]): string =>
  `${outcomes.filter((outcome) => outcome === 'webrtc').length} of ${outcomes.length} on WebRTC`

const { joinsMs } = await play<{ joinsMs: number[] }>('firewall', 5)
printTable('Joins from Chromium, with no retry unless UDP is dropped', [
  ['Link', 'Outcome'],
  ['Local, ten at a time', onWebRtc(await play('joins', 50))],
  ['A round trip of 400 ms', onWebRtc(await play('far', 100))],
  ['Local, with UDP dropped', `${Math.min(...joinsMs)} to ${Math.max(...joinsMs)} ms, median ${median(joinsMs)}`],
])
