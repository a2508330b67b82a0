import { mkdtempSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { marked } from 'marked'
import ts from 'typescript'
import { inject } from 'vitest'
import { run } from './run.ts'

export const read = (...path: string[]) => readFileSync(join(...path), 'utf8')

/** The code of each block of a page in this language. */
export const blocksOf = (page: string, language: string) =>
  marked
    .lexer(read(page))
    .filter(({ lang }) => lang === language)
    .map(({ text }) => text)

/** The README's first block of TypeScript. */
export const [quickStart] = blocksOf('README.md', 'ts')

/** A user's new project, after `npm install` with these arguments. */
export async function createProject(...installArgs: string[]) {
  const folder = mkdtempSync(join(inject('scratch'), 'project-'))
  const write = (name: string, content: string | Uint8Array) => writeFileSync(join(folder, name), content)
  write('package.json', '{ "private": true, "type": "module" }')
  await run(folder, ['npm', 'install', '--prefer-offline', ...installArgs])
  return {
    folder,
    write,
    /** Runs a program that the project has installed. */
    exec: (name: string, ...args: string[]) => run(folder, [join(folder, 'node_modules', '.bin', name), ...args]),
    /** Runs TypeScript with plain Node, so that no loader helps to resolve its imports. */
    node(source: string) {
      write('main.js', ts.transpile(source, { target: ts.ScriptTarget.ES2023, module: ts.ModuleKind.Preserve }))
      return run(folder, [process.execPath, 'main.js'])
    },
  }
}
