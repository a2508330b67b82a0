// How a server's tick grows with its players, when `interest` keeps each to its neighbours.
import { fileURLToPath } from 'node:url'
import { buildPrograms } from '../bundle.ts'

const pathOf = (file: string): string => fileURLToPath(new URL(file, import.meta.url))
await buildPrograms({ entry: pathOf('measure.ts'), outDir: pathOf('dist') })
await import(new URL('dist/measure.mjs', import.meta.url).href)
