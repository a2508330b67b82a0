import { execFileSync } from 'node:child_process'
import { readdirSync } from 'node:fs'
import { cpus } from 'node:os'
import { fileURLToPath } from 'node:url'

// Each workload gets a process of its own, so that none shapes the code that the engine compiles for another.
const here = new URL('.', import.meta.url)
const workloads = readdirSync(here).filter((name) => !name.includes('.') && name !== 'soak' && name !== 'workload')
const given = process.argv.slice(2)
const firstSwitch = given.findIndex((word) => word.startsWith('--'))
const asked = firstSwitch < 0 ? given : given.slice(0, firstSwitch)
const switches = given.slice(asked.length)
const unknown = asked.find((name) => !workloads.includes(name))
if (unknown !== undefined) {
  console.error(`There is no benchmark ${JSON.stringify(unknown)}. Choose from: ${workloads.join(', ')}.`)
  process.exit(2)
}

console.log(`Node ${process.version}, ${cpus()[0].model}, ${cpus().length} cores`)
for (const name of asked.length > 0 ? asked : workloads) {
  const script = fileURLToPath(new URL(`${name}/main.ts`, here))
  execFileSync(process.execPath, [...process.execArgv, '--expose-gc', script, ...switches], { stdio: 'inherit' })
}
