import { spawnSync } from 'node:child_process'
import { existsSync } from 'node:fs'
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { afterAll, expect, test } from 'vitest'
import { runCommand } from '../../../src/cli/command.ts'
import { createFigure, rigOn } from '../../unit/gltf/figure.ts'

const folder = await mkdtemp(join(tmpdir(), 'bitecs-rewind-'))
afterAll(() => rm(folder, { recursive: true }))
const [model, out, preview, foreign] = ['a model.glb', 'new/rig.json', 'rig.svg', 'foreign.json'].map((name) =>
  join(folder, name),
)
const figure = createFigure()
figure.addRigid('Rifle', 'rightHand', [-0.8, 1.4, 0.5], [0.05, 0.1, 1])
figure.addClip('walk')
await writeFile(model, await figure.glb())
await writeFile(foreign, JSON.stringify(rigOn(['tail'])))

const spawn = (...args) =>
  spawnSync(process.execPath, ['--import', 'tsx', 'src/cli/main.ts', ...args], { encoding: 'utf8' })

test('fit writes a rig and a preview, --json prints the score alone, and score repeats it', async () => {
  const { status, stdout, stderr } = spawn(
    'fit',
    model,
    '--out',
    out,
    '--preview',
    preview,
    '--height=0.9',
    '--max-hitboxes=9',
    '--json',
  )
  expect(status).toBe(0)
  expect(stdout).toMatch(/^\{"caught":0\.9\d*,"air":0\.0\d*,"zones":\{"body":\{"caught":0\.9.*\}\n$/)
  expect(stderr).toContain('Left out the mesh "Rifle"')
  expect(JSON.parse(await readFile(out, 'utf8'))).toMatchObject({
    version: 1,
    modelScale: 0.5,
    hitboxes: { length: 9 },
  })
  expect((await readFile(preview, 'utf8')).match(/<polygon/g)).toHaveLength(18)
  expect((await runCommand(['score', model, out, '--json'])).result).toBe(stdout)
})

test('with no --out the rig is printed, and a loose fit is told', async () => {
  const { result, remarks } = await runCommand(['fit', model, '--max-hitboxes', '1'])
  expect(JSON.parse(result).hitboxes).toHaveLength(1)
  expect(remarks.join('\n')).toMatch(/No hitbox is in the zone "head".*\nThis fit is loose/)
  expect(remarks.at(-1)).toMatch(/zone +hitboxes +caught +air\n +body +1 .*\n +head +0 +0\.0% /)
})

test('a file is overwritten only with --force, and a refusal writes nothing', async () => {
  const [kept, fresh] = ['kept', 'fresh'].map((name) => join(folder, name))
  await writeFile(kept, 'mine')
  await expect(runCommand(['fit', model, '--out', kept])).rejects.toThrow('already exists; add --force')
  await expect(runCommand(['fit', model, '--out', fresh, '--preview', kept])).rejects.toThrow('already exists')
  expect([await readFile(kept, 'utf8'), existsSync(fresh)]).toEqual(['mine', false])
  await runCommand(['fit', model, '--out', kept, '--force', '--max-hitboxes', '1'])
  expect(await readFile(kept, 'utf8')).toContain('"hitboxes"')
})

test('a failure is one line and a non-zero exit', () => {
  expect(spawn('fit', 'none.glb')).toMatchObject({
    status: 1,
    stdout: '',
    stderr: 'bitecs-rewind: cannot read "none.glb": there is no such file.\n',
  })
})

test.each([
  ['no command', [], 'give "create FOLDER", "fit MODEL"'],
  ['a misspelt option', ['fit', model, '--hieght', '2'], "Unknown option '--hieght'; see --help."],
  ['a height with a unit', ['fit', model, '--height', '1,8m'], '--height is "1,8m", but must be a number'],
  [
    'an unknown mesh',
    ['fit', model, '--exclude', 'Cap'],
    'no mesh or bone named "Cap"; its meshes are "Rifle", "Skin".',
  ],
  ['every mesh excluded', ['fit', model, '--exclude', 'Skin'], 'no mesh is left to fit'],
  ['an unknown clip', ['fit', model, '--play', 'run'], 'there is no clip named "run"; the clips are "walk".'],
  ['an unknown bone', ['score', model, foreign], 'the rig names the bone "tail", which the model lacks'],
  ['the model as its own output', ['fit', model, '--out', model, '--force'], 'is named twice'],
  ['a folder as the output', ['fit', model, '--out', folder], 'is a folder'],
  ['a height for score', ['score', model, foreign, '--height', '2'], '--height belongs to "fit"'],
])('%s is refused', async (_, args, message) => {
  await expect(runCommand(args)).rejects.toThrow(message)
})
