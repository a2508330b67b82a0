import { join } from 'node:path'
import ts from 'typescript'
import { expect, inject, test } from 'vitest'
import manifest from '../../package.json' with { type: 'json' }
import tsconfig from '../../tsconfig.json' with { type: 'json' }

const names = Object.keys(tsconfig.compilerOptions.paths)

/** What an editor shows for each member of each exported type, and for the members of an object written inside it. */
function tooltipsOf(files: string[]) {
  const program = ts.createProgram(files, { strict: true, module: ts.ModuleKind.Preserve, types: [] })
  const checker = program.getTypeChecker()
  const tooltips = {}
  function note(path, type, depth) {
    for (const member of checker.getPropertiesOfType(checker.getNonNullableType(type))) {
      if (member.declarations?.every((node) => node.getSourceFile().fileName.includes('node_modules'))) continue
      const text = ts.displayPartsToString(member.getDocumentationComment(checker)).replace(/\s+/g, ' ')
      if (text) tooltips[`${path}.${member.name}`] = text
      if (depth > 0) note(`${path}.${member.name}`, checker.getTypeOfSymbol(member), depth - 1)
    }
  }
  for (const [index, file] of files.entries())
    for (const symbol of checker.getExportsOfModule(checker.getSymbolAtLocation(program.getSourceFile(file))))
      note(`${names[index]}: ${symbol.name}`, checker.getDeclaredTypeOfSymbol(symbol), 1)
  return tooltips
}

test('the built types have every tooltip that the source has', () => {
  const inRepository = (file) => join(inject('repository'), file)
  const source = tooltipsOf(names.map((name) => inRepository(tsconfig.compilerOptions.paths[name][0])))
  const built = tooltipsOf(
    names.map((name) => {
      const target = manifest.exports[name.replace('bitecs-rewind', '.')]
      return inRepository((target.node ?? target.default ?? target).replace(/\.js$/, '.d.ts'))
    }),
  )
  expect(source['bitecs-rewind: HumanoidOptions.origin']).toContain('Default "feet"')
  expect(Object.keys(source).filter((member) => built[member] !== source[member])).toEqual([])
})
