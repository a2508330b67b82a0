// What each optional feature adds to a server's tick, in a small room and a large one.
import { fileURLToPath } from 'node:url'
import { buildPrograms } from '../bundle.ts'

const pathOf = (file: string): string => fileURLToPath(new URL(file, import.meta.url))
await buildPrograms({ entry: pathOf('measure.ts'), outDir: pathOf('dist') })
await import(new URL('dist/measure.mjs', import.meta.url).href)
