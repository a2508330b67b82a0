// Runs the manual's ```ts blocks as they are printed. What a block declares is given to it.
import { readFileSync } from 'node:fs'
import ts from 'typescript'
import { afterAll, expect } from 'vitest'

const AsyncFunction = (async () => {}).constructor as FunctionConstructor

/** Returns a function that runs one sample of these pages. The test file fails unless it runs them all. */
export function samplesOf(...pages: string[]) {
  const samples = pages.flatMap((page) =>
    [...readFileSync(`docs/${page}.md`, 'utf8').matchAll(/^```ts\n(.*?)^```/gms)].map(([, code]) => code),
  )
  const unrun = new Set(samples)
  afterAll(() => expect([...unrun]).toEqual([]))

  /**
   * Runs the sample that holds `words`, and returns its exports and what it logs. `replaced` has exports to use in
   * place of a module's own.
   */
  return async function run(words: string, declared = {}, replaced = {}) {
    const code = samples.find((sample) => sample.includes(words))
    unrun.delete(code)
    const { outputText } = ts.transpileModule(code, { compilerOptions: { module: 'commonjs', target: 'esnext' } })
    const exports = { logged: [] }
    const require = async (name) => ({ ...(await import(name)), ...replaced[name] })
    const scope = { ...declared, exports, require, console: { log: (line) => exports.logged.push(line) } }
    const body = outputText.replaceAll('= require(', '= await require(')
    await AsyncFunction(...Object.keys(scope), body)(...Object.values(scope))
    return exports
  }
}
