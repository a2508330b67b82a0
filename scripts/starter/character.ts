// The starter's character: the demo's mannequin and three of its clips, in one file.
import { type Accessor, type Document, NodeIO } from '@gltf-transform/core'
import { ALL_EXTENSIONS } from '@gltf-transform/extensions'
import { MeshoptDecoder, MeshoptEncoder } from 'meshoptimizer'
import { clipFiles, modelFile } from '../../demo/character/assets.ts'

const CLIPS = { idle: clipFiles.idle, run: clipFiles.run, jump: clipFiles.fall }

/** Copies the only clip of `source` into `model`, matching bones by name. */
function addClip(model: Document, name: string, source: Document): void {
  const root = model.getRoot()
  const [buffer] = root.listBuffers()
  const copies = new Map<Accessor, Accessor>()
  function copyOf(accessor: Accessor | null): Accessor | null {
    if (!accessor) return null
    const copy = copies.get(accessor) ?? model.createAccessor('', buffer)
    copies.set(accessor, copy)
    return copy.setType(accessor.getType()).setArray(accessor.getArray()).setNormalized(accessor.getNormalized())
  }

  const clip = model.createAnimation(name)
  for (const channel of source.getRoot().listAnimations()[0].listChannels()) {
    const [from, path] = [channel.getSampler(), channel.getTargetPath()]
    const bone = root.listNodes().find((node) => node.getName() === channel.getTargetNode()?.getName())
    // No clip scales a bone, and only the hips move from their place. The other tracks only repeat the rest pose.
    if (!from || !bone || !(path === 'rotation' || (path === 'translation' && bone.getName() === 'hips'))) continue
    const sampler = model.createAnimationSampler().setInterpolation(from.getInterpolation())
    sampler.setInput(copyOf(from.getInput())).setOutput(copyOf(from.getOutput()))
    clip.addSampler(sampler)
    clip.addChannel(model.createAnimationChannel().setSampler(sampler).setTargetNode(bone).setTargetPath(path))
  }
}

/** The character, as a .glb. */
export async function buildCharacter(): Promise<Uint8Array> {
  await Promise.all([MeshoptDecoder.ready, MeshoptEncoder.ready])
  const io = new NodeIO()
    .registerExtensions(ALL_EXTENSIONS)
    .registerDependencies({ 'meshopt.decoder': MeshoptDecoder, 'meshopt.encoder': MeshoptEncoder })
  const model = await io.readBinary(modelFile)
  model.getRoot().getAsset().copyright = 'Quaternius (https://quaternius.com), as published in @pmndrs/viverse (MIT)'
  for (const [name, file] of Object.entries(CLIPS)) addClip(model, name, await io.readBinary(file))
  return io.writeBinary(model)
}
