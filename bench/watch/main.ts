// What it costs a server of 64 players, who all see one another, to keep five seconds for kill-cams and to show them.
import { fileURLToPath } from 'node:url'
import { buildPrograms } from '../bundle.ts'

const pathOf = (file: string): string => fileURLToPath(new URL(file, import.meta.url))
await buildPrograms({ entry: pathOf('measure.ts'), outDir: pathOf('dist') })
await import(new URL('dist/measure.mjs', import.meta.url).href)
