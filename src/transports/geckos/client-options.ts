import * as v from 'valibot'
import { check, fields, flag, name } from '../../check.ts'
import { type JoinOptions, joinFields, roomUrl, textWhere } from '../shared/client-options.ts'

const iceUrl = textWhere((text) => /^(stun|turns?):./.test(text), 'a URL that starts with stun:, turn: or turns:')

const iceServer = fields({
  urls: v.union([iceUrl, v.array(iceUrl)], 'a stun:, turn: or turns: URL, or a list of them'),
  username: v.optional(name),
  credential: v.optional(name),
})

const schema = fields({
  ...joinFields,
  /** Whether to use WebSocket where WebRTC does not work. Default true. */
  fallback: v.optional(flag, true),
  /** STUN and TURN servers. Default none: a player behind NAT needs neither. */
  iceServers: v.optional(v.array(iceServer, 'a list of { urls, username?, credential? }'), []),
})

/** Which room to join, how hard to try, and by which transports. */
export interface GeckosClientOptions extends JoinOptions, v.InferInput<typeof schema> {}

/** The options with their defaults filled in. */
export type GeckosClientSettings = v.InferOutput<typeof schema>

/** Checks the options of `geckosClient`. A path in `url` is taken from `base`. */
export function readClientSettings(options: GeckosClientOptions, base: string): GeckosClientSettings {
  const settings = check('the options of geckosClient', schema, options)
  return { ...settings, url: roomUrl(settings.url, base) }
}
