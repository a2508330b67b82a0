import { spawnSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { mkdtemp, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { KHRDracoMeshCompression } from '@gltf-transform/extensions'
import { readReport } from 'bitecs-rewind/debug'
import { readCharacter, readRig, readSkeleton } from 'bitecs-rewind/gltf'
import draco from 'draco3dgltf'
import { afterAll, expect, test } from 'vitest'
import { createFigure } from '../../unit/gltf/figure.ts'

const folder = await mkdtemp(join(tmpdir(), 'bitecs-rewind-'))
afterAll(() => rm(folder, { recursive: true }))

async function save(name, content) {
  await writeFile(join(folder, name), content)
  return join(folder, name)
}

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index))
const gltf = (parts) => JSON.stringify({ asset: { version: '2.0' }, nodes: [{ name: 'hips' }], ...parts })
// An accessor with no buffer view is all zeros, at any count.
const zeros = (type, count) => ({ componentType: 5126, type, count })
const clip = (keys, channels) => ({
  accessors: [zeros('SCALAR', keys), zeros('VEC3', keys)],
  animations: [
    {
      samplers: [{ input: 0, output: 1 }],
      channels: times(channels, () => ({ sampler: 0, target: { node: 0, path: 'scale' } })),
    },
  ],
})
const mesh = (vertices, { copies = 1, ...primitive } = {}) => ({
  nodes: times(copies, () => ({ mesh: 0 })),
  accessors: [zeros('VEC3', vertices), zeros('SCALAR', 3)],
  meshes: [{ primitives: [{ attributes: { POSITION: 0 }, ...primitive }] }],
})
const meshopt = (count) => ({
  extensionsUsed: ['EXT_meshopt_compression'],
  bufferViews: [{ extensions: { EXT_meshopt_compression: { buffer: 0, count, byteStride: 12 } } }],
})

const [report] = readFileSync(new URL('../../unit/debug/version-1.jsonl', import.meta.url), 'utf8').split('\n')

// The reader, the file, and what the refusal says.
const TOO_BIG = {
  'an accessor of zeros': ['readSkeleton', gltf({ accessors: [zeros('MAT4', 1e9)] }), '1000 MB of unpacked data'],
  'a negative count': ['readSkeleton', gltf({ accessors: [zeros('VEC3', 1e9), zeros('VEC3', -1e9)] }), 'damaged'],
  'a meshopt view': ['readSkeleton', gltf(meshopt(3e8)), '1000 MB of unpacked data'],
  'many keys': ['readSkeleton', gltf(clip(2e7, 1)), '50000000 numbers in its clips'],
  'keys that channels share': ['readSkeleton', gltf(clip(1e4, 1000)), '--max-old-space-size='],
  'unused vertices': ['readCharacter', gltf(mesh(1e7, { indices: 1 })), '6000000 vertices'],
  'a strip': ['readCharacter', gltf(mesh(3e6, { mode: 5 })), '2000000 triangles'],
  'a mesh that nodes share': ['readCharacter', gltf(mesh(3000, { copies: 1500 })), '--max-old-space-size='],
  'many nodes': ['readSkeleton', gltf({ nodes: times(20_000, () => ({})) }), '10000 nodes'],
  'many meshes': ['readSkeleton', gltf({ meshes: times(1e6, () => ({})) }), '--max-old-space-size='],
  'numbers for meshes': ['readSkeleton', gltf({ meshes: times(7e5, () => 0) }), 'holds something else'],
  'nested nodes': [
    'readSkeleton',
    gltf({ nodes: times(9000, (at) => ({ children: at ? [at - 1] : [] })) }),
    '500 nodes inside one another',
  ],
  'a node inside itself': ['readSkeleton', gltf({ nodes: [{ children: [0] }] }), 'a node inside itself'],
  'a fault at every comma': ['readRig', `{${', '.repeat(2.5e6)}}`, 'line 1, column 2 has ,'],
  'many lists': ['readRig', `[${'[0],'.repeat(999_000)}0]`, '"0" in the rig is unknown'],
  'too many lists': ['readRig', `[${'[],'.repeat(2e6)}0]`, '1000000 brackets and quotes'],
  'many blanks': ['readRig', `[${' '.repeat(2e7)}]`, '100000 blanks in a row'],
  'many escapes': ['readRig', `"${'\\n'.repeat(1e7)}"`, '1000000 brackets and quotes'],
  'the highest entity id, which is allowed': [
    'judgeAgain',
    report.replaceAll('"entity":2', '"entity":16777215'),
    'done',
  ],
  'too many numbers': ['readReport', `[${'0,'.repeat(5e6)}0]`, '4000000 values'],
  'a fault in every item': ['readReport', `{"version":1,"rays":[${'0,'.repeat(3.9e6)}0]}`, '"verdict" in the shot'],
}

const READ_EACH = `
  import { readFileSync } from 'node:fs'
  import * as debug from './src/debug/index.ts'
  import * as gltf from './src/gltf/index.ts'
  const readers = { ...gltf }
  for (const name of ['readReport', 'judgeAgain']) readers[name] = async (file) => debug[name](readFileSync(file))
  for (const [reader, file] of JSON.parse(process.argv[1]))
    console.log(await readers[reader](file).then(() => 'done', (error) => error.message))`

test('in a heap of 256 MB, no file that claims more than it holds ends the process', async () => {
  const jobs = []
  for (const [name, [reader, text]] of Object.entries(TOO_BIG)) jobs.push([reader, await save(name, text)])
  const flags = ['--max-old-space-size=256', '--import=tsx', '--input-type=module']
  const { stdout } = spawnSync(process.execPath, [...flags, '-e', READ_EACH, JSON.stringify(jobs)], {
    encoding: 'utf8',
  })
  expect(stdout.trim().split('\n')).toEqual(Object.values(TOO_BIG).map(([, , says]) => expect.stringContaining(says)))
})

test.each(['EDGEBREAKER', 'SEQUENTIAL'])(
  '%s Draco is judged by its own header, not by its accessors',
  async (method) => {
    const { io, document, glb } = createFigure()
    io.registerDependencies({ 'draco3d.encoder': await draco.createEncoderModule() })
    document
      .createExtension(KHRDracoMeshCompression)
      .setEncoderOptions({ method: KHRDracoMeshCompression.EncoderMethod[method] })
    const bytes = Buffer.from(await glb())
    await readSkeleton(bytes)
    // The count of triangles, 12, becomes 2²⁸ - 1.
    const count = bytes.indexOf('DRACO') + (method === 'SEQUENTIAL' ? 11 : 13)
    expect(bytes[count]).toBe(12)
    bytes.set([255, 255, 255, 127], count)
    await expect(readSkeleton(bytes)).rejects.toThrow('more than 2000000 triangles')
  },
)

test.skipIf(process.platform === 'win32')('no image is opened, and a buffer must be a plain file', async () => {
  // To open a pipe that nobody writes to would wait for ever.
  expect(spawnSync('mkfifo', [join(folder, 'pipe')]).status).toBe(0)
  const { bones } = await readSkeleton(await save('image.gltf', gltf({ images: [{ uri: 'pipe' }] })))
  expect(bones).toHaveLength(1)
  const model = await save('buffer.gltf', gltf({ buffers: [{ uri: 'pipe', byteLength: 4 }] }))
  await expect(readSkeleton(model)).rejects.toThrow('it needs "pipe", which is not a plain file.')
})

test("a file's text is one short, harmless line in an error", async () => {
  const text = `\u001b[2J\u009b\u202e\nforged${'x'.repeat(100_000)}`
  const key = JSON.stringify(text)
  const rig = {
    version: 1,
    bones: [text],
    hitboxes: [{ bone: 'a', zone: 'a', shape: 'sphere', center: [0, 0, 0], radius: 1 }],
  }
  const reads = [
    async () => readRig(await save('a', JSON.stringify(rig))),
    async () => readRig(await save('a', `{${key}: 1, ${key}: 1}`)),
    async () => readReport(`{${key}: 1, ${key}: 1}`),
    async () => readReport(`{"version": 1, ${key}: 1}`),
    async () => readSkeleton(await save('a', gltf({ asset: { version: text } }))),
    async () => readSkeleton(await save('a', gltf({ extensionsRequired: [text] }))),
    async () => readSkeleton(await save('a', gltf({ buffers: [{ uri: text }] }))),
    async () => readCharacter(await createFigure({ names: { head: text }, rigid: true }).glb(), { exclude: ['hat'] }),
  ]
  for (const read of reads) {
    const { message, cause } = await read().catch((error) => error)
    expect(message).toMatch(/^bitecs-rewind: .*forged/)
    expect(`${message} ${cause?.message}`).toMatch(/^\P{C}{1,1700}$/u)
  }
})

const LFS = 'version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n'

test.each([
  ['a binary FBX file', 'Kaydara FBX Binary  \0\x1a\0', 'it is an FBX file; convert it to .glb'],
  ['a text FBX file', '; FBX 7.4.0 project file\n', 'it is an FBX file; convert it to .glb'],
  ['a Git LFS pointer', LFS, 'it is a Git LFS pointer, not the file itself; run "git lfs install" and "git lfs pull".'],
])('%s is named for what it is, as a model, its buffer or a rig', async (_, content, message) => {
  const file = await save('hero.bin', content)
  const model = await save('hero.gltf', gltf({ buffers: [{ uri: 'hero.bin', byteLength: 12345 }] }))
  for (const source of [file, Buffer.from(content), model]) await expect(readSkeleton(source)).rejects.toThrow(message)
  await expect(readRig(file)).rejects.toThrow(message)
})
