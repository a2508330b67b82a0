import { median, youngBytes } from '../harness.ts'
import { type Census, openTown, type Town } from './town.ts'

/** A town plays for so many ticks before anything is measured. */
const WARM_TICKS = 300
const TICKS = 300

function costOf(work: () => void): { us: number; garbage: number } {
  const start = process.cpuUsage()
  const before = youngBytes()
  work()
  const garbage = youngBytes() - before
  const { user, system } = process.cpuUsage(start)
  return { us: user + system, garbage }
}

/** The towns take turns, tick by tick, so that each meets the same noise and wakes to cold caches. */
export async function measure(censuses: Census[]): Promise<{ us: number; garbage: number }[]> {
  const towns: Town[] = []
  for (const census of censuses) towns.push(await openTown(census))
  const samples = towns.map(() => ({ us: [] as number[], garbage: [] as number[] }))
  for (let tick = -WARM_TICKS; tick < TICKS; tick++) {
    for (let turn = 0; turn < towns.length; turn++) {
      // Whichever goes first, after the clients, meets the coldest caches.
      const index = (turn + Math.floor((tick + WARM_TICKS) / 2)) % towns.length
      const town = towns[index]
      const idle = costOf(() => {})
      const { us, garbage } = costOf(town.serve)
      if (tick >= 0) samples[index].us.push(us)
      if (tick >= 0 && garbage >= idle.garbage) samples[index].garbage.push(garbage - idle.garbage)
    }
    for (const town of towns) town.play()
  }
  return samples.map(({ us, garbage }) => ({ us: median(us), garbage: median(garbage) }))
}

async function settledBytes(): Promise<number> {
  for (let round = 0; round < 3; round++) {
    globalThis.gc?.()
    await new Promise((resolve) => setTimeout(resolve, 20))
  }
  const { heapUsed, arrayBuffers } = process.memoryUsage()
  return heapUsed + arrayBuffers
}

/** What a town takes after so many ticks, in the heap and in typed arrays. */
export async function bytesOf(census: Census, ticks = WARM_TICKS): Promise<number> {
  const before = await settledBytes()
  const town = await openTown(census)
  for (let tick = 0; tick < ticks; tick++) {
    town.serve()
    town.play()
  }
  const after = await settledBytes()
  town.serve()
  return after - before
}
