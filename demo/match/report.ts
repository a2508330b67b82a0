/** What one kind of match found, for programs and for people. */
export interface Report<Row extends object = object> {
  rows: Row[]
  /** The first line of each is its header. */
  tables: string[][][]
  /** Says how to read them. */
  caption: string
}

/** A share from 0 to 1, in words. */
export const percent = (share: number, digits = 1): string => `${(100 * share).toFixed(digits)}%`

/** A Markdown table, padded so that it reads in a terminal too. */
export function formatTable(table: string[][]): string {
  const widths = table[0].map((_, column) => Math.max(...table.map((line) => line[column].length)))
  const rule = widths.map((width) => '-'.repeat(width))
  const format = (line: string[]): string =>
    `| ${line.map((cell, column) => cell.padEnd(widths[column])).join(' | ')} |`
  return table.toSpliced(1, 0, rule).map(format).join('\n')
}
