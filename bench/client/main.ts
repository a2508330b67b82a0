// What a client costs in Chromium: a frame, and each feature through its public call, with few entities and with many.
import { printTable } from '../harness.ts'
import { inNamespace } from './browser.ts'

const { version, rows } = await inNamespace<{ version: string; rows: (string | number)[][] }>(
  new URL('./scene.ts', import.meta.url),
)
printTable(`A client in Chromium ${version}, µs`, rows)
