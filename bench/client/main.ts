// What a client costs in Chromium: a frame, and each feature through its public call, with few entities and with many.
import { inNamespace } from '../../test/browser/namespace.ts'
import { printTable } from '../harness.ts'

const { version, rows } = await inNamespace(new URL('./scene.ts', import.meta.url))
printTable(`A client in Chromium ${version}, µs`, rows)
