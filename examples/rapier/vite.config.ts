import { fileURLToPath } from 'node:url'
import { defineConfig } from 'vite'

export default defineConfig({
  server: { host: '127.0.0.1', port: 5173, strictPort: true },
  // These lead the library's published names to its source. A game that installs it from npm needs neither.
  resolve: {
    tsconfigPaths: true,
    alias: {
      'bitecs-rewind/websocket/client': fileURLToPath(
        new URL('../../src/transports/websocket/client.ts', import.meta.url),
      ),
    },
  },
})
