import { resolve } from 'node:path'
import { build } from 'vite'

/** The library's files that a page keeps when it imports one name from an entry point. */
export async function filesKeptBy(name, entry = 'src/net/index.ts') {
  const code = `import { ${name} } from ${JSON.stringify(resolve(entry))}; globalThis.kept = ${name}`
  const { output } = await build({
    configFile: false,
    logLevel: 'silent',
    plugins: [
      { name: 'page', resolveId: (id) => (id === 'page' ? id : null), load: (id) => (id === 'page' ? code : null) },
    ],
    build: { write: false, rollupOptions: { input: 'page' } },
  })
  return Object.entries(output[0].modules)
    .filter(([, { renderedLength }]) => renderedLength > 0)
    .map(([file]) => file)
}
