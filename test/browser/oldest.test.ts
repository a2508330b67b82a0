// The oldest browsers cannot be installed here, so a page's bundle is checked against MDN's data on what they have.
import { readFileSync } from 'node:fs'
import { createRequire } from 'node:module'
import { transform } from 'esbuild'
import ts from 'typescript'
import { beforeAll, expect, test } from 'vitest'
import { bundlePage } from './page.ts'

const { api, javascript } = createRequire(import.meta.url)('@mdn/browser-compat-data')

const manual = readFileSync(new URL('../../docs/platforms.md', import.meta.url), 'utf8')
const [safari, chrome, firefox] = /Safari (\d+), Chrome (\d+) and Firefox (\d+)/.exec(manual).slice(1).map(Number)
const OLDEST = { safari, safari_ios: safari, chrome, chrome_android: chrome, firefox }

function isSupported({ __compat }) {
  const hasIn = (version) => (entry) =>
    !entry.flags &&
    !entry.prefix &&
    !entry.alternative_name &&
    Number.parseFloat(String(entry.version_added).replace('≤', '')) <= version
  return Object.entries(OLDEST).every(([browser, version]) => [__compat.support[browser]].flat().some(hasIn(version)))
}

const globals = new Map(Object.entries({ ...api, ...javascript.builtins }))
/** Each member's name, and every feature that has it. A bundle has no types, so a name passes if any of those does. */
const members = new Map()
for (const owner of globals.values())
  for (const [name, feature] of Object.entries(owner))
    if (feature.__compat) members.set(name, [...(members.get(name) ?? []), feature])

/** The globals, static members and methods in `code` that one of the oldest browsers lacks. */
function tooNewIn(code: string) {
  const declared = new Set()
  const used = []
  const use = (name, features) => features.length > 0 && !features.some(isSupported) && used.push(name)
  function visit(node) {
    const { parent, text } = node
    if (ts.isPropertyAccessExpression(node)) {
      const [owner, name] = [globals.get(node.expression.text), node.name.text]
      const isCalled = ts.isCallExpression(parent) && parent.expression === node
      if (owner)
        use(
          `${node.expression.text}.${name}`,
          [owner[`${name}_static`] ?? owner[name]].filter((each) => each?.__compat),
        )
      else if (isCalled) use(name, members.get(name) ?? [])
    } else if (ts.isIdentifier(node) && parent.name !== node) use(text, [globals.get(text) ?? []].flat())
    else if (ts.isIdentifier(node) && !ts.isPropertyAccessExpression(parent)) declared.add(text)
    ts.forEachChild(node, visit)
  }
  visit(ts.createSourceFile('page.js', code, ts.ScriptTarget.Latest, true))
  return [...new Set(used)].filter((name) => !declared.has(name))
}

let code: string
beforeAll(async () => {
  const output = { globals: { three: 'THREE' } }
  code = await bundlePage(new URL('oldest-page.ts', import.meta.url), {
    target: 'esnext',
    rolldownOptions: { external: ['three'], output },
  })
})

test('the check finds a global, a static member and a method that are too new', () => {
  const sample = 'new Float16Array(URL.canParse(a), Promise.withResolvers(), b.isSubsetOf(c), b.at(0), new URL(a))'
  expect(tooNewIn(sample)).toEqual(['Float16Array', 'URL.canParse', 'Promise.withResolvers', 'isSubsetOf'])
})

test('the entry points for pages use nothing that the oldest supported browsers lack', () => {
  expect(code).toContain('RTCPeerConnection')
  // These are methods of three's objects, apart from the last, which @exodus/bytes calls only where it exists.
  const harmless = ['equals', 'toArray', 'getViewport', 'toBase64']
  expect(tooNewIn(code).filter((name) => !harmless.includes(name))).toEqual([])
})

test('their syntax needs no lowering for those browsers', async () => {
  const target = [`safari${safari}`, `ios${safari}`, `chrome${chrome}`, `firefox${firefox}`]
  // esbuild counts \p{…} as missing wherever the Unicode tables are not the newest.
  const supported = { 'regexp-unicode-property-escapes': true }
  const [lowered, plain] = await Promise.all([transform(code, { target, supported }), transform(code)])
  const plainLines = new Set(plain.code.split('\n'))
  expect(lowered.code.split('\n').filter((line) => !plainLines.has(line))).toEqual([])
})
