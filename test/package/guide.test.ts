// Follows docs/getting-started.md in a new project, with two programs in place of the browser's windows.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { createServer } from 'node:net'
import { NodeIO } from '@gltf-transform/core'
import { ALL_EXTENSIONS } from '@gltf-transform/extensions'
import { MeshoptDecoder } from 'meshoptimizer'
import { beforeAll, expect, inject, onTestFinished, test, vi } from 'vitest'
import { clipFiles, modelFile } from '../../demo/character/assets.ts'
import { blocksOf, createProject, read } from './project.ts'
import { run } from './run.ts'

const GUIDE = 'docs/getting-started.md'
const example = (name: string) => read('examples/networked', name)

let project: Awaited<ReturnType<typeof createProject>>
beforeAll(async () => {
  project = await createProject(inject('tarball'), 'bitecs', 'tsx', 'vite', 'typescript')
})

/** Compiles and bundles the game with this shared.ts, then plays it, and returns the shooter's tally. */
async function play(shared: string) {
  project.write('shared.ts', shared)
  for (const name of ['server.ts', 'client.ts', 'page.ts', 'index.html']) project.write(name, example(name))
  const flags = '--noEmit --strict --skipLibCheck --module preserve --allowImportingTsExtensions'
  await project.exec('tsc', ...flags.split(' '), 'server.ts', 'client.ts')
  await project.exec('vite', 'build')

  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  project.write('server.ts', example('server.ts').replace('geckosServer({', `geckosServer({ port: ${port},`))
  project.write('client.ts', example('client.ts').replace('9208', port))
  project.write('page.ts', read('test/package/player.ts'))
  const tsx = ['--import', 'tsx']
  function start(...args: string[]) {
    const child = spawn(process.execPath, [...tsx, ...args], { cwd: project.folder, stdio: 'inherit' })
    onTestFinished(() => void child.kill())
  }
  start('server.ts')
  await vi.waitFor(() => fetch(`http://127.0.0.1:${port}`), 60_000)
  start('client.ts', '-1')
  return JSON.parse(await run(project.folder, [process.execPath, ...tsx, 'client.ts', '1']))
}

/** The mannequin with two of its clips, as one file. */
async function heroFile() {
  const io = new NodeIO().registerExtensions(ALL_EXTENSIONS).registerDependencies({ 'meshopt.decoder': MeshoptDecoder })
  await MeshoptDecoder.ready
  const hero = await io.readBinary(modelFile)
  const nodes = new Map(Array.from(hero.getRoot().listNodes(), (node) => [node.getName(), node]))
  const [buffer] = hero.getRoot().listBuffers()
  const copy = (from) =>
    hero
      .createAccessor('', buffer)
      .setType(from.getType())
      .setArray(from.getArray())
      .setNormalized(from.getNormalized())
  for (const name of ['idle', 'run']) {
    const clip = hero.createAnimation(name)
    for (const from of (await io.readBinary(clipFiles[name])).getRoot().listAnimations()[0].listChannels()) {
      const [input, output] = [from.getSampler().getInput(), from.getSampler().getOutput()].map(copy)
      const sampler = hero.createAnimationSampler().setInput(input).setOutput(output)
      const channel = hero.createAnimationChannel().setSampler(sampler).setTargetPath(from.getTargetPath())
      clip.addSampler(sampler).addChannel(channel.setTargetNode(nodes.get(from.getTargetNode().getName())))
    }
  }
  hero.disposeExtension('EXT_meshopt_compression')
  return io.writeBinary(hero)
}

function patch(text: string, hunk: string) {
  const without = (sign: string) =>
    hunk
      .split('\n')
      .flatMap((line) => (line[0] === sign ? [] : line.slice(1)))
      .join('\n')
  expect(text).toContain(without('+'))
  return text.replace(without('+'), without('-'))
}

/** Not every shot at a head hits one: a runner's arm may swing in front of it. */
function expectHeadshots({ shown, confirmed, mispredicted }) {
  expect([confirmed, mispredicted]).toEqual([shown, 0])
  expect(confirmed.filter((zone) => zone === 'head').length).toBeGreaterThanOrEqual(4)
}

test("the guide's game shows headshots at once, and the server confirms them", async () => {
  const tally = await play(example('shared.ts'))
  expectHeadshots(tally)
  expect(tally.headTravel).toBe(0)
})

test('with the commands and the changes of its last step, so it does on running characters', async () => {
  project.write('hero.glb', await heroFile())
  await run(project.folder, ['sh', '-ec', blocksOf(GUIDE, 'sh').at(-1)])
  const tally = await play(blocksOf(GUIDE, 'diff')[0].split('\n@@\n').reduce(patch, example('shared.ts')))
  expectHeadshots(tally)
  expect(tally.headTravel).toBeGreaterThan(0.02)
})
