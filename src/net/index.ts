export type { FogOptions } from '../fog/options.ts'
export { createNetClient } from './client/client.ts'
export type { NetClientOptions } from './client/options.ts'
export type { PredictOptions } from './client/prediction.ts'
export type {
  CloseReason,
  DrawnImpact,
  Launch,
  NetClient,
  Replica,
  Verdict,
  Watched,
  WatchedShot,
} from './client/types.ts'
export type {
  EventDeclaration,
  EventHandlers,
  Events,
  EventValues,
  NumberField,
  ReceivedEvent,
} from './events/declaration.ts'
export {
  type Audience,
  type Blend,
  defineProtocol,
  type FieldGroup,
  type Input,
  type InputField,
  type InputOf,
  type Protocol,
} from './protocol.ts'
export type { ReplicateOptions } from './replication/entities.ts'
export type { NetServerOptions } from './server/options.ts'
export { createNetServer } from './server/server.ts'
export type {
  Connection,
  ConnectionStats,
  LeaveReason,
  NetServer,
  Replicator,
  TimeRule,
} from './server/types.ts'
export * from './simulator/network.ts'
export {
  type Channel,
  type ClientTransport,
  ConnectError,
  type ConnectFailure,
  type Host,
  MAX_PACKET_BYTES,
  type ServerTransport,
} from './transport.ts'
export type { Drops } from './wire/drops.ts'
