import { getHeapSpaceStatistics } from 'node:v8'
import * as v from 'valibot'

/** A switch that holds a number. */
export const amount = v.pipe(
  v.string(),
  v.transform(Number),
  v.number('Give a number.'),
  v.minValue(0, 'Give 0 or more.'),
)

/** Does a batch of work and returns the milliseconds that the measured part took, for each operation. */
export type Contender = () => number

/** A contender that times the whole of `run`, which does `operations` operations. */
export const timed =
  (operations: number, run: () => void): Contender =>
  () => {
    const start = performance.now()
    run()
    return (performance.now() - start) / operations
  }

/** The middle of `values`. */
export const median = (values: number[]): number => values.toSorted((a, b) => a - b)[values.length >> 1]

/**
 * Runs the contenders in turn, round after round, so that each meets the same noise. After a warm-up, returns each
 * one's median in microseconds an operation. Keep a batch to about a millisecond.
 */
export function race<Name extends string>(
  contenders: Record<Name, Contender>,
  durationMs = 1000,
): Record<Name, number> {
  const entries = Object.entries<Contender>(contenders)
  const play = (forMs: number): number[][] => {
    const samples = entries.map((): number[] => [])
    for (const end = performance.now() + forMs; performance.now() < end || samples[0].length < 5; ) {
      for (const [index, [, run]] of entries.entries()) samples[index].push(run())
    }
    return samples
  }
  play(durationMs / 2)
  const samples = play(durationMs)
  return Object.fromEntries(entries.map(([name], index) => [name, median(samples[index]) * 1000])) as Record<
    Name,
    number
  >
}

/** What the young generation of the heap holds now. */
export const youngBytes = (): number =>
  getHeapSpaceStatistics().find((space) => space.space_name === 'new_space')?.space_used_size ?? NaN

/** Bytes of garbage that one call of a warmed-up `run` leaves, beyond those of the measurement and of `prepare`. */
export function garbageOf(run: () => void, calls = 20, prepare?: () => void): number {
  const measure = (work: () => void): number => {
    const growths = Array.from({ length: 31 }, () => {
      prepare?.()
      const before = youngBytes()
      for (let call = 0; call < calls; call++) work()
      return youngBytes() - before
    })
    // A batch during which the collector ran says nothing.
    return median(growths.filter((growth) => growth >= 0))
  }
  return Math.max(0, (measure(run) - measure(() => {})) / calls)
}

/** A number to three significant digits. */
export const rounded = (value: number): string => value.toLocaleString('en', { maximumSignificantDigits: 3 })

/** A rival's time, and how many times as long as ours it is. */
export const versus = (ours: number, theirs: number): string => `${rounded(theirs)} (${(theirs / ours).toFixed(1)}×)`

/** Prints a Markdown table under a heading. Its first row is the header. */
export function printTable(title: string, rows: (string | number)[][]): void {
  const lines = rows.map(
    (row) => `| ${row.map((cell) => (typeof cell === 'number' ? rounded(cell) : cell)).join(' | ')} |`,
  )
  console.log(`\n### ${title}\n\n${lines.toSpliced(1, 0, `|${'---|'.repeat(rows[0].length)}`).join('\n')}`)
}
