import { defineConfig } from 'tsdown'

/**
 * The bundler of types leaves a one-line comment in an object type at the end of the line before, where editors do
 * not find it. This gives each such comment its line back. Later versions of tsdown, which need Node 22, do not need it.
 */
const keepTooltips = {
  name: 'keep-tooltips',
  generateBundle(_: unknown, bundle: Record<string, { fileName: string; code?: string }>): void {
    for (const file of Object.values(bundle))
      if (file.fileName.endsWith('.d.ts')) file.code = file.code?.replace(/(?<=[;,{]) (?=\/\*\* )/g, '\n  ')
  },
}

export default defineConfig({
  // One build, so that the entry points share chunks and a class such as ConnectError exists once.
  entry: {
    index: 'src/index.ts',
    core: 'src/core.ts',
    net: 'src/net/index.ts',
    // These two are not exported. They split /net into files, so that a page's bundle can leave the server's out whole.
    'net-client': 'src/net/client/client.ts',
    'net-server': 'src/net/server/server.ts',
    shooter: 'src/shooter/index.ts',
    debug: 'src/debug/index.ts',
    // Nor is this. It lets a page that only draws reports leave out their schema.
    'debug-read': 'src/debug/read.ts',
    three: 'src/three/index.ts',
    gltf: 'src/gltf/index.ts',
    cli: 'src/cli/main.ts',
    'geckos-server': 'src/transports/geckos/server.ts',
    'geckos-client': 'src/transports/geckos/client.ts',
    'geckos-client-node': 'src/transports/geckos/client-node.ts',
    'websocket-server': 'src/transports/websocket/server.ts',
    'websocket-client': 'src/transports/websocket/client.ts',
    'websocket-client-node': 'src/transports/websocket/client-node.ts',
  },
  platform: 'neutral',
  inputOptions: { resolve: { mainFields: ['module', 'main'] }, checks: { pluginTimings: false } },
  dts: true,
  plugins: [keepTooltips],
  // An import that cannot be resolved is only a warning, and would ship broken.
  failOnWarn: true,
  deps: {
    neverBundle: [/^node:/, 'http', 'events', 'node-datachannel', 'three'],
    // @geckos.io/server pins a node-datachannel whose install downloads from GitHub. Inlined, it runs on ours instead.
    // Whatever is listed here must be in THIRD-PARTY-NOTICES.md.
    onlyBundle: ['@geckos.io/server', '@geckos.io/common', '@yandeu/events'],
  },
  copy: ['THIRD-PARTY-NOTICES.md'],
})
