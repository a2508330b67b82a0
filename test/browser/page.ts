import { once } from 'node:events'
import { createServer } from 'node:http'
import { createServer as createTlsServer } from 'node:https'
import { fileURLToPath } from 'node:url'
import { build } from 'vite'
import tsconfig from '../../tsconfig.json' with { type: 'json' }

const paths = {
  ...tsconfig.compilerOptions.paths,
  'bitecs-rewind/geckos/client': ['./src/transports/geckos/client.ts'],
  'bitecs-rewind/websocket/client': ['./src/transports/websocket/client.ts'],
}

const alias = Object.entries(paths).map(([name, [file]]) => ({
  find: new RegExp(`^${name}$`),
  replacement: fileURLToPath(new URL(`../../${file}`, import.meta.url)),
}))

/** Bundles `entry` for a browser, as a script that puts its exports in the global `game`. */
export async function bundlePage(entry: URL, options = {}) {
  const [{ output }] = await build({
    configFile: false,
    logLevel: 'error',
    resolve: { alias },
    // React's StrictMode does its checks only in development.
    define: { 'process.env.NODE_ENV': '"development"' },
    build: {
      write: false,
      minify: false,
      lib: { entry: fileURLToPath(entry), formats: ['iife'], name: 'game' },
      ...options,
    },
  })
  return output[0].code
}

/** Serves, on all interfaces, a page that holds the exports of `entry` in the global `game`. With `pem`, over TLS. */
export async function servePage(entry: URL, pem?: string) {
  const script = await bundlePage(entry)
  const server = pem ? createTlsServer({ key: pem, cert: pem }) : createServer()
  server.on('request', (request, response) => {
    if (request.url === '/game.js') response.setHeader('content-type', 'text/javascript').end(script)
    else response.setHeader('content-type', 'text/html').end('<meta charset="utf-8"><script src="/game.js"></script>')
  })
  await once(server.listen(0, '0.0.0.0'), 'listening')
  return { server, port: server.address().port }
}
