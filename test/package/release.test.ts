import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, inject, onTestFinished, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import { createProject, quickStart, read } from './project.ts'
import { run } from './run.ts'

/** The last version that runs on Node 20. */
const VERDACCIO = 'verdaccio@6.8.0'

/** Starts an empty registry on loopback, with no uplink, and returns the variables that send npm there alone. */
async function startRegistry() {
  const { folder, write } = await createProject(VERDACCIO)
  write(
    'serve.js',
    `import { runServer } from 'verdaccio'
    const packages = { '**': { access: '$all', publish: '$all' } }
    const server = await runServer({ self_path: './', storage: 'storage', packages, log: { level: 'fatal' } })
    server.listen(0, '127.0.0.1', () => process.send(server.address().port))`,
  )
  const child = spawn(process.execPath, ['serve.js'], { cwd: folder, stdio: ['ignore', 'ignore', 'inherit', 'ipc'] })
  onTestFinished(() => void child.kill())
  const [port] = await once(child, 'message')
  write('npmrc', `//127.0.0.1:${port}/:_authToken=anyone`)
  return { npm_config_registry: `http://127.0.0.1:${port}/`, npm_config_userconfig: join(folder, 'npmrc') }
}

test('the release scripts version and publish the package, and what they publish runs', async () => {
  const registry = await startRegistry()
  const clone = join(inject('scratch'), 'release')
  await run('.', ['cp', '-a', inject('repository'), clone])
  writeFileSync(join(clone, '.changeset/trial.md'), '---\n"bitecs-rewind": patch\n---\n\nA trial release.\n')

  await run(clone, ['npm', 'run', 'release:version'], registry)
  const { version } = JSON.parse(read(clone, 'package.json'))
  expect(version).not.toBe(manifest.version)
  expect(JSON.parse(read(clone, 'package-lock.json')).version).toBe(version)
  expect(read(clone, 'CHANGELOG.md')).toContain('A trial release.')

  // Nothing may outrank the variables, and send this trial to the real registry.
  expect(manifest.publishConfig).toBeUndefined()
  expect(await run(clone, ['npm', 'config', 'get', 'registry'], registry)).toMatch('http://127.0.0.1:')
  await run(clone, ['rm', '-r', 'dist'])
  await run(clone, ['npm', 'run', 'release:publish'], registry)
  expect(await run(clone, ['git', 'tag'])).toBe(`v${version}`)

  const url = await run(clone, ['npm', 'view', 'bitecs-rewind@latest', 'dist.tarball'], registry)
  expect(url).toBe(`${registry.npm_config_registry}bitecs-rewind/-/bitecs-rewind-${version}.tgz`)
  const project = await createProject(url, 'bitecs', '--allow-remote=root')
  expect(await project.node(quickStart)).toMatch(/\bhit\b/)
  await project.exec('bitecs-rewind', 'create', 'game')
  expect(JSON.parse(read(project.folder, 'game/package.json')).dependencies['bitecs-rewind']).toBe(`^${version}`)
  console.log(`Published and installed ${version}.`)
})
