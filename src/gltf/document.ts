import { stat } from 'node:fs/promises'
import { dirname, resolve } from 'node:path'
import {
  BufferUtils,
  type Document,
  GLB_BUFFER,
  type GLTF,
  type JSONDocument,
  Logger,
  NodeIO,
} from '@gltf-transform/core'
import { ALL_EXTENSIONS } from '@gltf-transform/extensions'
import { MeshoptDecoder } from 'meshoptimizer/decoder'
import * as v from 'valibot'
import { DRACO, shapesAndMotionOf } from './extensions.ts'
import { pathOf, readError, readFileUpTo, refuseLookalikes } from './files.ts'
import { checkJsonBytes, checkKeys, checkStatedSizes, MAX_MODEL_BYTES, MAX_NODES } from './limits.ts'

/** The path or file URL of a `.glb` or `.gltf` file, or the bytes of a `.glb`. */
export type GltfSource = string | URL | Uint8Array

/** The schema of a `GltfSource`. */
export const gltfSource = v.custom<GltfSource>(
  (value) => typeof value === 'string' || value instanceof URL || value instanceof Uint8Array,
  'the path of a glTF file, or the bytes of a .glb',
)

/** Reads the nodes, meshes and clips of glTF, or throws one sentence that names the cause. No image is opened. */
export async function readDocument(source: GltfSource, maxNodes = MAX_NODES): Promise<Document> {
  try {
    const bytes = source instanceof Uint8Array ? source : await readFileUpTo(source, MAX_MODEL_BYTES)
    refuseLookalikes(bytes)
    const { text, binary } = chunksOf(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length))
    const heapBytes = checkJsonBytes(text)
    const json = shapesAndMotionOf(JSON.parse(new TextDecoder().decode(text)))
    const file = { json, resources: await readBuffers(json, binary, source) }
    checkStatedSizes(file, maxNodes)
    const document = await unpack(file)
    checkKeys(document, heapBytes)
    return document
  } catch (error) {
    throw readError(error, source)
  }
}

/** Offsets in a `.glb`. Each chunk has its length and its type in front. */
const GLB = { version: 4, length: 8, firstChunk: 12, chunkHeader: 8 }

/** The library's own reader would open every image, and parse the JSON before its size can be checked. */
function chunksOf(bytes: Buffer): { text: Buffer; binary?: Buffer } {
  const cutOff = (of: string): Error =>
    new Error(`it is cut off, at ${bytes.length}${of} bytes; copy or export it again`)
  if (bytes.length < GLB.firstChunk) throw cutOff('')
  if (bytes.toString('latin1', 0, GLB.version) !== 'glTF') return { text: bytes }
  if (bytes.readUInt32LE(GLB.version) !== 2) throw new Error('it is not glTF 2.0; export it again')
  if (bytes.readUInt32LE(GLB.length) > bytes.length) throw cutOff(` of ${bytes.readUInt32LE(GLB.length)}`)
  const textEnd = GLB.firstChunk + GLB.chunkHeader + bytes.readUInt32LE(GLB.firstChunk)
  return {
    text: bytes.subarray(GLB.firstChunk + GLB.chunkHeader, textEnd),
    binary: bytes.subarray(textEnd + GLB.chunkHeader),
  }
}

async function readBuffers(
  { buffers = [] }: GLTF.IGLTF,
  binary: Uint8Array | undefined,
  source: GltfSource,
): Promise<JSONDocument['resources']> {
  const resources: Record<string, Uint8Array> = Object.create(null)
  resources[GLB_BUFFER] = binary ?? new Uint8Array()
  let room = MAX_MODEL_BYTES
  for (const { uri, byteLength, extensions } of buffers) {
    // A meshopt file also declares the buffer that its data unpacks into.
    if (extensions && !uri) continue
    const isFile = uri && !uri.startsWith('data:')
    if (uri) resources[uri] ??= isFile ? await readBeside(source, uri, room) : BufferUtils.createBufferFromDataURI(uri)
    const { length } = resources[uri || GLB_BUFFER]
    room -= length
    const label = isFile ? JSON.stringify(uri) : 'its binary data'
    if (length < byteLength)
      throw new Error(`${label} is cut off, at ${length} of ${byteLength} bytes; copy or export it again`)
  }
  return resources as JSONDocument['resources']
}

async function readBeside(source: GltfSource, uri: string, maxBytes: number): Promise<Uint8Array> {
  const needs = `it needs ${JSON.stringify(uri)}`
  if (/^\w+:\/\//.test(uri)) throw new Error(`${needs}, and nothing is downloaded; export it as one .glb`)
  if (source instanceof Uint8Array) throw new Error(`${needs}; give the model's path in place of its bytes`)
  const path = resolve(dirname(pathOf(source)), decodeURIComponent(uri))
  // To open a pipe or a device could wait for ever.
  if (!(await stat(path)).isFile()) throw new Error(`${needs}, which is not a plain file`)
  try {
    const bytes = await readFileUpTo(path, maxBytes)
    refuseLookalikes(bytes)
    return bytes
  } catch (error) {
    throw new Error(`${needs}, but ${(error as Error).message}`)
  }
}

async function unpack(file: JSONDocument): Promise<Document> {
  const io = new NodeIO().setLogger(new Logger(Logger.Verbosity.SILENT)).registerExtensions(ALL_EXTENSIONS)
  await MeshoptDecoder.ready
  io.registerDependencies({ 'meshopt.decoder': MeshoptDecoder })
  if (file.json.extensionsUsed?.includes(DRACO)) {
    const { default: draco } = await import('draco3dgltf')
    io.registerDependencies({ 'draco3d.decoder': await draco.createDecoderModule() })
  }
  return io.readJSON(file)
}
