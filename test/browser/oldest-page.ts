// Every entry point that a page may import.
export * as plugin from 'bitecs-rewind'
export * as debug from 'bitecs-rewind/debug'
export * as geckos from 'bitecs-rewind/geckos/client'
export * as net from 'bitecs-rewind/net'
export * as shooter from 'bitecs-rewind/shooter'
export * as three from 'bitecs-rewind/three'
export * as websocket from 'bitecs-rewind/websocket/client'
