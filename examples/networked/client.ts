import { createWorld, query } from 'bitecs'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { createNetClient } from 'bitecs-rewind/net'
import { createShooter } from 'bitecs-rewind/shooter'
import { aimFrom, controls, drawEachFrame, isFiring, onVerdict, showShot } from './page.ts'
import { components, move, Position, protocol, rig, weapons, write } from './shared.ts'

const world = createWorld()
const entities = () => query(world, [Position])
const shoot = (self: number): void => void (isFiring() && shooter.fire(aimFrom(self)).forEach(showShot))
const client = createNetClient(world, { protocol, components, predict: { controls, move, shoot }, onVerdict })
const shooter = createShooter(client, { weapons, targets: [{ rig, write, entities }] })
await client.connect(geckosClient({ url: 'http://127.0.0.1:9208' }))
drawEachFrame(client.update, entities)
