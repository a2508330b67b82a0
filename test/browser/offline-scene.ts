// What runs in the namespace: an open server on a machine with no network, and a bot beside it.
import { execFileSync } from 'node:child_process'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { geckosServer } from 'bitecs-rewind/geckos/server'

export default async function run() {
  execFileSync('ip', ['link', 'delete', 'near'])
  await geckosServer({ host: '0.0.0.0' }).listen({ isFull: () => false, accept() {} })
  return (await geckosClient({ retries: 0 }).connect()).transport
}
