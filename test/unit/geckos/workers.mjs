// Joins a room in each of two worker threads, and prints the transport.
import { once } from 'node:events'
import { isMainThread, Worker } from 'node:worker_threads'
import { register } from 'tsx/esm/api'

if (isMainThread) for (let count = 0; count < 2; count++) await once(new Worker(import.meta.filename), 'exit')
else {
  register()
  const { geckosServer } = await import('../../../src/transports/geckos/server.ts')
  const { geckosClient } = await import('../../../src/transports/geckos/client-node.ts')
  const server = geckosServer({ port: 0 })
  await server.listen({ isFull: () => false, accept() {} })
  console.log((await geckosClient({ url: `http://127.0.0.1:${server.port}` }).connect()).transport)
  await server.close()
}
