import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { EXTMeshGPUInstancing, EXTMeshoptCompression, KHRDracoMeshCompression } from '@gltf-transform/extensions'
import { readCharacter, readSkeleton, scoreRig } from 'bitecs-rewind/gltf'
import draco from 'draco3dgltf'
import { MeshoptEncoder } from 'meshoptimizer'
import { afterAll, expect, test } from 'vitest'
import { createFigure, rigOn } from './figure.ts'

const folder = await mkdtemp(join(tmpdir(), 'bitecs-rewind-'))
afterAll(() => rm(folder, { recursive: true }))

const scoreOf = async (source) => scoreRig(await readCharacter(source), rigOn())
const plain = await createFigure().glb()
const plainScore = await scoreOf(plain)
const samePlainScore = { caught: expect.closeTo(plainScore.caught, 2), air: expect.closeTo(plainScore.air, 2) }

test.each([
  ['Draco', KHRDracoMeshCompression],
  ['meshopt', EXTMeshoptCompression],
])('a model compressed with %s reads as the plain one does', async (_, extension) => {
  const figure = createFigure()
  await MeshoptEncoder.ready
  figure.io.registerDependencies({
    'draco3d.encoder': await draco.createEncoderModule(),
    'meshopt.encoder': MeshoptEncoder,
  })
  figure.document.createExtension(extension).setRequired(true)
  const glb = await figure.glb()
  expect(Buffer.from(glb).includes(extension.EXTENSION_NAME)).toBe(true)
  expect(await scoreOf(glb)).toMatchObject(samePlainScore)
})

test('a .gltf needs its .bin, whole, but not its textures', async () => {
  const { io, document } = createFigure()
  document.createTexture().setImage(new Uint8Array(8)).setMimeType('image/png').setURI('skin.png')
  const [gltf, bin] = ['gltf', 'bin'].map((ending) => join(folder, `my figure.${ending}`))
  await io.write(gltf, document)
  await rm(join(folder, 'skin.png'))
  expect(await scoreOf(gltf)).toEqual(plainScore)
  await writeFile(bin, (await readFile(bin)).subarray(0, 100))
  await expect(readSkeleton(gltf)).rejects.toThrow('"my figure.bin" is cut off, at 100 of')
  await rm(bin)
  await expect(readSkeleton(gltf)).rejects.toThrow(/it needs the file ".*my figure.bin", which is missing\.$/)
})

test('a .glb that is cut off anywhere says so', async () => {
  for (const length of [0, 5, 12, 19, 200, plain.length >> 1, plain.length - 1]) {
    const file = join(folder, 'cut.glb')
    await writeFile(file, plain.subarray(0, length))
    for (const source of [file, plain.subarray(0, length)])
      await expect(readSkeleton(source)).rejects.toThrow('it is cut off')
  }
})

test('a missing file, a folder and other JSON each name their cause', async () => {
  await expect(readSkeleton(join(folder, 'none.glb'))).rejects.toThrow('there is no such file.')
  await expect(readSkeleton(folder)).rejects.toThrow('it is a folder.')
  await writeFile(join(folder, 'rig.json'), JSON.stringify(rigOn()))
  await expect(readSkeleton(join(folder, 'rig.json'))).rejects.toThrow('it is JSON, but not glTF.')
})

test('a skeleton alone has no triangles', async () => {
  const { document, glb } = createFigure({ rigid: true })
  for (const node of document.getRoot().listNodes()) node.setMesh(null)
  await expect(readCharacter(await glb())).rejects.toThrow('the model has no triangles')
})

test('a model of over two million triangles is refused', async () => {
  const { document, glb } = createFigure()
  document.getRoot().listMeshes()[0].listPrimitives()[0].getIndices().setArray(new Uint8Array(6_000_003))
  await expect(readCharacter(await glb())).rejects.toThrow('more than 2000000 triangles')
})

test('clips from other files are matched by bone name, and a lone clip is named by its key', async () => {
  const [one, several] = [createFigure({ names: { head: 'he.ad' } }), createFigure()]
  one.addBone('tail', 'hips', [0, 1, -0.2])
  one.addClip('mixamo.com', { only: ['tail', 'head'] })
  for (const name of ['walk', 'run']) several.addClip(name)
  const { bones, clips } = await readSkeleton(plain, { clips: { nod: await one.glb(), pack: await several.glb() } })
  expect(clips.map(({ name }) => name)).toEqual(['nod', 'walk', 'run'])
  expect(clips[0].tracks.map(({ bone }) => bones[bone].name)).toEqual(['head', 'head'])
})

test('a clip file for another skeleton, with no clip, or with broken keys is refused', async () => {
  const stranger = createFigure({
    names: Object.fromEntries(
      rigOn()
        .bones.slice(1)
        .map((name) => [name, `x_${name}`]),
    ),
  })
  stranger.addClip('walk')
  const borrow = async (file) => readSkeleton(plain, { clips: { walk: await file } })
  await expect(borrow(stranger.glb())).rejects.toThrow('"walk" moves bones that the model lacks, such as "x_chest"')
  await expect(borrow(plain)).rejects.toThrow('the clip file "walk" holds no animation')
  stranger.document.getRoot().listAnimations()[0].listSamplers()[0].getOutput().getArray()[0] = NaN
  await expect(borrow(stranger.glb())).rejects.toThrow('broken keys for the rotation of "hips" in "walk"')
})

/** Edits the JSON of a .glb. */
function rewritten(glb, edit) {
  const bytes = Buffer.from(glb)
  const end = 20 + bytes.readUInt32LE(12)
  const text = Buffer.from(edit(bytes.toString('utf8', 20, end)))
  const padded = Buffer.concat([text, Buffer.alloc(-text.length & 3, ' ')])
  const edited = Buffer.concat([bytes.subarray(0, 20), padded, bytes.subarray(end)])
  edited.writeUInt32LE(edited.length, 8)
  edited.writeUInt32LE(padded.length, 12)
  return edited
}

test('a model packed with KHR_meshopt_compression and its newer stream reads as the plain one does', async () => {
  const figure = createFigure()
  await MeshoptEncoder.ready
  const encodeGltfBuffer = (source, count, size, mode) => MeshoptEncoder.encodeGltfBuffer(source, count, size, mode, 1)
  figure.io.registerDependencies({ 'meshopt.encoder': { ...MeshoptEncoder, encodeGltfBuffer } })
  figure.document.createExtension(EXTMeshoptCompression).setRequired(true)
  const glb = rewritten(await figure.glb(), (text) => text.replaceAll('EXT_meshopt', 'KHR_meshopt'))
  expect(await scoreOf(glb)).toMatchObject(samePlainScore)
})

test('a clip that points at bones moves them, and one that points at a colour or needs a look is no obstacle', async () => {
  const figure = createFigure()
  figure.addClip('walk')
  const glb = await figure.glb()
  const pointing = rewritten(glb, (text) => {
    const json = JSON.parse(text)
    const at = (pointer) => ({ path: 'pointer', extensions: { KHR_animation_pointer: { pointer } } })
    const { channels } = json.animations[0]
    for (const channel of channels) channel.target = at(`/nodes/${channel.target.node}/${channel.target.path}`)
    channels.push({ sampler: 0, target: at('/materials/0/emissiveFactor') })
    json.extensionsUsed = json.extensionsRequired = ['KHR_animation_pointer', 'EXT_texture_astc']
    return JSON.stringify(json)
  })
  expect(await readSkeleton(pointing)).toEqual(await readSkeleton(glb))
})

test('each GPU instance of a mesh is part of the character', async () => {
  const facetsOf = async (places) => {
    const { document, bones, addRigid, glb } = createFigure({ rigid: true })
    addRigid('Stud', 'chest', [0, 1.3, 0.15], [0.1, 0.1, 0.1])
    const offsets = document.createAccessor().setType('VEC3').setArray(Float32Array.from(places.flat()))
    const instances = document.createExtension(EXTMeshGPUInstancing).createInstancedMesh()
    bones.chest
      .listChildren()
      .at(-1)
      .setExtension('EXT_mesh_gpu_instancing', instances.setAttribute('TRANSLATION', offsets))
    const { surfaces } = await readCharacter(await glb())
    const { triangles, positions } = surfaces.find(({ names }) => names.includes('Stud'))
    return [triangles.length, Math.max(...positions.filter((_, at) => at % 3 === 0))]
  }
  expect(
    await facetsOf([
      [0, 0, 0],
      [0.15, 0, 0],
    ]),
  ).toEqual([24, expect.closeTo(0.2)])
})
