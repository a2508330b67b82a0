import { defineConfig } from 'tsdown'

export default defineConfig({
  // One build, so that the entry points share chunks and a class such as ConnectError exists once.
  entry: {
    index: 'src/index.ts',
    core: 'src/core.ts',
    net: 'src/net/index.ts',
    shooter: 'src/shooter/index.ts',
    debug: 'src/debug/index.ts',
    three: 'src/three/index.ts',
    gltf: 'src/gltf/index.ts',
    cli: 'src/gltf/cli.ts',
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
