// Writes the API reference from the doc comments, one page for each entry point, into docs/api or the folder given.
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Application, Comment, type DeclarationReflection, type SignatureReflection, type SomeType } from 'typedoc'

const ENTRY_POINTS = {
  'bitecs-rewind': 'src/index.ts',
  'bitecs-rewind/net': 'src/net/index.ts',
  'bitecs-rewind/shooter': 'src/shooter/index.ts',
  'bitecs-rewind/geckos/server': 'src/transports/geckos/server.ts',
  'bitecs-rewind/geckos/client': 'src/transports/geckos/client.ts',
  'bitecs-rewind/websocket/server': 'src/transports/websocket/server.ts',
  'bitecs-rewind/websocket/client': 'src/transports/websocket/client.ts',
  'bitecs-rewind/debug': 'src/debug/index.ts',
  'bitecs-rewind/three': 'src/three/index.ts',
  'bitecs-rewind/gltf': 'src/gltf/index.ts',
}
const NOTICE = '<!-- Written by "npm run docs:api". Edit the doc comments instead. -->'

const oneLine = (text: string): string => text.replace(/\s+/g, ' ').trim()
const typeText = (type: SomeType | undefined): string => oneLine(String(type))
const commentOf = ({ comment }: { comment?: Comment }): string => oneLine(Comment.combineDisplayParts(comment?.summary))
const generics = ({ typeParameters }: DeclarationReflection | SignatureReflection): string =>
  typeParameters ? `<${typeParameters.map(({ name }) => name).join(', ')}>` : ''

function signatureText(signature: SignatureReflection): string {
  const parameters = (signature.parameters ?? []).map(({ name, type, flags, defaultValue }) => {
    const shown = name === '__namedParameters' ? 'options' : name
    return `${flags.isRest ? '...' : ''}${shown}${flags.isOptional || defaultValue ? '?' : ''}: ${typeText(type)}`
  })
  return `${signature.name}${generics(signature)}(${parameters.join(', ')}): ${typeText(signature.type)}`
}

/** The code and the comment of each overload of a function, or of a field. */
function formsOf(item: DeclarationReflection): [code: string, comment: string][] {
  if (item.signatures) return item.signatures.map((one) => [signatureText(one), commentOf(one) || commentOf(item)])
  return [[`${item.name}${generics(item)}${item.flags.isOptional ? '?' : ''}: ${typeText(item.type)}`, commentOf(item)]]
}

/** A row for each member. An inline object with comments of its own is opened up, so that they show. */
function rowsOf(members: DeclarationReflection[], prefix = ''): string[] {
  return members.flatMap((member) => {
    const inner = member.type?.type === 'reflection' ? member.type.declaration.children : undefined
    const isOpened = inner?.some((field) => field.comment)
    const forms = isOpened ? [[member.name, commentOf(member)]] : formsOf(member)
    const rows = forms.map((form) => form.map((cell) => cell.replaceAll('|', '\\|')))
    return [
      ...rows.map(([code, comment]) => `| \`${prefix}${code}\` | ${comment} |`),
      ...(inner && isOpened ? rowsOf(inner, `${prefix}${member.name}.`) : []),
    ]
  })
}

function sectionOf(item: DeclarationReflection): string[] {
  const heading = `## ${item.name}`
  if (item.signatures || item.type)
    return [heading, ...formsOf(item).flatMap(([code, comment]) => [`\`${code}\``, comment])]
  const isOwn = ({ inheritedFrom }: DeclarationReflection): boolean => !inheritedFrom?.reflection
  // Options extend the type of their schema, which is no name that a user can look up.
  const named = item.extendedTypes?.map(typeText).filter((text) => !text.startsWith('Infer'))
  const parents = named?.map((text) => `\`${text}\``).join(' and ')
  const rows = rowsOf(item.children?.filter(isOwn) ?? [])
  const table = rows.length > 0 ? ['| Member | Meaning |', '|---|---|', ...rows].join('\n') : ''
  return [heading, `${commentOf(item)}${parents ? ` Extends ${parents}.` : ''}`, table]
}

const app = await Application.bootstrap({
  entryPoints: Object.values(ENTRY_POINTS),
  sort: ['source-order'],
  excludeExternals: true,
  excludeInternal: true,
  skipErrorChecking: true,
  logLevel: 'Error',
})
const modules = (await app.convert())?.children
if (!modules) throw new Error('TypeDoc could not read the entry points.')

const folder = process.argv[2] ?? 'docs/api'
mkdirSync(folder, { recursive: true })
const write = (file: string, blocks: string[]): void =>
  writeFileSync(join(folder, file), `${[NOTICE, ...blocks].filter(Boolean).join('\n\n')}\n`)

const index = Object.entries(ENTRY_POINTS).map(([name, source]) => {
  const file = `${name.replace('bitecs-rewind/', '').replace('/', '-')}.md`
  const items = modules.find(({ sources }) => sources?.[0].fullFileName.endsWith(source))?.children ?? []
  // What two entry points export is declared in one, and only referred to in the other.
  const declared = items.map((item) =>
    item.isReference() ? (item.getTargetReflectionDeep() as DeclarationReflection) : item,
  )
  const sorted = declared.toSorted((a, b) => a.name.localeCompare(b.name, 'en'))
  const functions = sorted.filter(({ signatures }) => signatures)
  write(file, [`# ${name}`, ...[...functions, ...sorted.filter(({ signatures }) => !signatures)].flatMap(sectionOf)])
  return `| [\`${name}\`](${file}) | ${functions.map((item) => `\`${item.name}\``).join(', ')} |`
})
write('README.md', [
  '# API reference',
  ['| Entry point | Functions |', '|---|---|', ...index].join('\n'),
  '`bitecs-rewind/core` is `bitecs-rewind` without `createRewind` and `Rewind`, and imports nothing of bitecs.',
])
