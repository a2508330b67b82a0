import { extname } from 'node:path'
import { fileURLToPath } from 'node:url'
import { gzipSync } from 'node:zlib'
import { build, type Rolldown } from 'vite'

/** A file that the server holds in memory. */
export interface File {
  type: string
  body: string | Uint8Array
  /** The same, for a browser that takes gzip. */
  gzipped?: Uint8Array
}

const TYPES: Record<string, string> = {
  '.html': 'text/html; charset=utf-8',
  '.js': 'text/javascript; charset=utf-8',
  '.css': 'text/css; charset=utf-8',
}

const pathOf = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url))

/** Bundles the page with Vite, and returns its files by their paths in a URL. */
export async function buildPage(): Promise<Map<string, File>> {
  const { output } = (await build({
    root: pathOf('../client'),
    configFile: false,
    logLevel: 'error',
    // These lead the library's published names to its source. A game that installs it from npm needs neither.
    resolve: {
      tsconfigPaths: true,
      alias: { 'bitecs-rewind/geckos/client': pathOf('../../../src/transports/geckos/client.ts') },
    },
    build: { write: false, reportCompressedSize: false },
  })) as Rolldown.RolldownOutput
  return new Map(
    output.map((file) => {
      const body = file.type === 'chunk' ? file.code : file.source
      const path = `/${file.fileName}`.replace('/index.html', '/')
      return [path, { type: TYPES[extname(file.fileName)], body, gzipped: gzipSync(body) }]
    }),
  )
}
