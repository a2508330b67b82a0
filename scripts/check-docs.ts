// Type-checks every ```ts block of the manual as a module of its own, and follows every relative link.
// A block marked ```ts file=PATH must be a passage of that file instead.
import { existsSync, readdirSync, readFileSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'
import Slugger from 'github-slugger'
import { marked, type Token } from 'marked'
import ts from 'typescript'

/** A ```ts block, and the line of its opening fence. */
interface Block {
  page: string
  line: number
  code: string
  /** The file that it shows. */
  file: string | undefined
}

function tokensOf(markdown: string): Token[] {
  const tokens: Token[] = []
  marked.walkTokens(marked.lexer(markdown), (token) => void tokens.push(token))
  return tokens
}

const read = (page: string): string => readFileSync(page, 'utf8')

function blocksOf(page: string): Block[] {
  const markdown = read(page)
  return tokensOf(markdown).flatMap((token) => {
    if (token.type !== 'code' || !/^(ts|typescript)\b/.test(token.lang ?? '')) return []
    const line = markdown.split(token.raw)[0].split('\n').length
    return { page, line, code: token.text, file: token.lang?.match(/\bfile=(\S+)/)?.[1] }
  })
}

function typeFaults(blocks: Block[]): string[] {
  const { config } = ts.readConfigFile('tsconfig.json', ts.sys.readFile)
  const options = {
    ...ts.parseJsonConfigFileContent(config, ts.sys, resolve()).options,
    moduleDetection: ts.ModuleDetectionKind.Force,
    noUnusedLocals: false,
    noUnusedParameters: false,
  }
  const files = new Map(blocks.map((block, index) => [resolve(`${block.page}.${index}.ts`), block]))
  const host = ts.createCompilerHost(options)
  host.readFile = (file) => files.get(resolve(file))?.code ?? ts.sys.readFile(file)
  const program = ts.createProgram([...files.keys()], options, host)
  return [...files].flatMap(([name, { page, line }]) =>
    ts.getPreEmitDiagnostics(program, program.getSourceFile(name)).map(({ file, start = 0, messageText }) => {
      const offset = file?.getLineAndCharacterOfPosition(start).line ?? 0
      return `${page}:${line + 1 + offset}: ${ts.flattenDiagnosticMessageText(messageText, '\n')}`
    }),
  )
}

const copyFaults = ({ page, line, code, file }: Block): string[] =>
  file && !read(file).includes(code) ? [`${page}:${line}: the block differs from ${file}.`] : []

function anchorsOf(page: string): string[] {
  const slugger = new Slugger()
  return tokensOf(read(page)).flatMap((token) => (token.type === 'heading' ? slugger.slug(token.text) : []))
}

function linkFaults(page: string): string[] {
  return tokensOf(read(page)).flatMap((token) => {
    if ((token.type !== 'link' && token.type !== 'image') || URL.canParse(token.href)) return []
    const [path, anchor] = decodeURI(token.href).split('#')
    const target = path ? join(dirname(page), path) : page
    const resolves = existsSync(target) && (!anchor || !target.endsWith('.md') || anchorsOf(target).includes(anchor))
    return resolves ? [] : `${page}: the link to ${token.href} leads nowhere.`
  })
}

const manual = readdirSync('docs').filter((name) => name.endsWith('.md'))
const pages = ['README.md', ...manual.map((name) => join('docs', name))]
const blocks = pages.flatMap(blocksOf)
const faults = [
  ...typeFaults(blocks.filter(({ file }) => !file)),
  ...blocks.flatMap(copyFaults),
  ...pages.flatMap(linkFaults),
]
for (const fault of faults) console.error(fault)
console.log(`${pages.length} pages, ${blocks.length} blocks of code, ${faults.length} faults`)
process.exitCode = faults.length > 0 ? 1 : 0
