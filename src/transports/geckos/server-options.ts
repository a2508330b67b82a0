import * as v from 'valibot'
import { fields, flag, whole } from '../../check.ts'
import { textWhere } from '../shared/client-options.ts'
import { ip, type ListenOptions, listenFields } from '../shared/server-options.ts'

/** The options with their defaults filled in. */
export type GeckosServerSettings = v.InferOutput<typeof serverSchema>

const stunServer = fields({
  urls: textWhere((text) => /^stun:[\w.-]+(:\d+)?$/.test(text), 'a STUN server, such as "stun:example.com:3478"'),
})

/** The schema of `GeckosServerOptions`. */
export const serverSchema = fields({
  ...listenFields,
  /** Whether players for whom WebRTC does not work may use WebSocket, on the same TCP port. Default true. */
  fallback: v.optional(flag, true),
  /** The one UDP port for all players; rooms may share it. Default: the number of `port`, or any free one with `server`. */
  udpPort: v.optional(v.union([v.literal(0), whole(1025, 65_535)], 'a whole number from 1025 to 65535, or 0')),
  /** Where players reach `udpPort` from outside a NAT or container. They are then told of no other address. */
  publicAddress: v.optional(
    fields({
      /** The public IP address. */
      ip,
      /** The public UDP port. Default: the number of `udpPort`. */
      port: v.optional(whole(1, 65_535)),
    }),
  ),
  /** STUN servers, from which the server learns its public address. Default none. */
  iceServers: v.optional(v.array(stunServer, 'a list of { urls }'), []),
})

/** Where a room listens, whom it lets in, and how UDP reaches it. */
export interface GeckosServerOptions extends ListenOptions, v.InferInput<typeof serverSchema> {}
