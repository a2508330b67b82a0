import type { PoseWriter } from 'bitecs-rewind'
import { rig } from '../../demo/character/mannequin.ts'
import { type Contender, garbageOf, printTable, race, rounded, timed } from '../harness.ts'
import { type Crowd, createCrowd, mixerFor, samplerFor, withLayers } from './contenders.ts'
import { watchFades } from './fades.ts'
import { createRoom, TICK_MS } from './room.ts'

const pose = new Float32Array(7 * rig.bones.length)

/** Poses the next `size` characters of a crowd, whose clips move on each time that all have been posed. */
function batchOf({ count, advance }: Crowd, write: PoseWriter, size: number): () => void {
  let eid = 0
  return (): void => {
    for (let done = 0; done < size; done++) {
      if (eid === count) advance()
      eid = (eid % count) + 1
      write(eid, pose)
    }
  }
}

/** Characters in a batch. Batches take about as long as each other, so that a busy machine interrupts all alike. */
const BATCH = { sampler: 256, mixer: 8, pruned: 16 }

/** A race means nothing unless the contenders do the same job. */
function checkAgreement(writers: PoseWriter[]): void {
  const [first, ...others] = writers.map((write) => {
    write(7, pose)
    return pose.filter((_, at) => at % 7 < 3)
  })
  if (others.every((other) => other.every((part, at) => Math.abs(part - first[at]) < 0.001))) return
  throw new Error('The contenders put the bones in different places.')
}

const crowds = {
  '64, two clips': createCrowd(64),
  '1,024, two clips': createCrowd(1024),
  '64, with masked and additive layers and bends': withLayers(createCrowd(64)),
}
const rows = Object.entries(crowds).map(([title, crowd]) => {
  const { count } = crowd
  const writers = { sampler: samplerFor(crowd), mixer: mixerFor(crowd, false), pruned: mixerFor(crowd, true) }
  checkAgreement(Object.values(writers))
  const entry = (name: keyof typeof BATCH): Contender =>
    timed(BATCH[name] / count, batchOf(crowd, writers[name], BATCH[name]))
  const { sampler, mixer, pruned } = race(
    { sampler: entry('sampler'), mixer: entry('mixer'), pruned: entry('pruned') },
    3000,
  )
  const garbage = garbageOf(batchOf(crowd, writers.sampler, count))
  const beside = (micros: number): string => `${rounded(micros)} (${rounded(micros / sampler)}×)`
  return [title, sampler, beside(mixer), beside(pruned), garbage]
})
printTable('Posing mannequins, µs a tick', [
  ['Characters', '`poseFromClips`', '`AnimationMixer`', 'Mixer pruned to the same bones', "Sampler's garbage, bytes"],
  ...rows,
])

const rooms = [createRoom(64), createRoom(64)]
const { first, second } = race({ first: timed(1, rooms[0].tick), second: timed(1, rooms[1].tick) }, 2000)
const micros = Math.max(first, second)
const { hit, miss, rejected } = rooms[0].shots
printTable('A whole tick: posing, recording and a tenth firing, in the slower of two rooms', [
  ['Players', 'µs', 'Share of a 60 Hz tick', 'Shots that hit'],
  [64, micros, `${rounded(micros / TICK_MS / 10)}%`, `${rounded((100 * hit) / (hit + miss + rejected))}%`],
])

const fades = []
for (const loss of [0, 0.05, 0.2]) {
  const { served, drawn, onScreen, gapMillimetres } = await watchFades({ tickRate: 60, loss, seconds: 60, seed: 1 })
  fades.push([`${100 * loss}%`, served, drawn, onScreen, gapMillimetres])
}
printTable("A minute of cross-fades: the head's greatest speed in m/s, and its greatest error", [
  ['Loss', 'Server', 'Drawn', 'Drawn, with the leaps after a stall', 'Error, mm'],
  ...fades,
])
