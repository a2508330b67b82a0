// Two riders run about on a deck that circles at 8 m/s and turns, among rails and a cabin. They and a player on the
// ground shoot at each other, aiming anywhere on the body, so that many hits are grazes.
import { query } from 'bitecs'
import { poseFromColumns } from 'bitecs-rewind'
import { createShooter } from 'bitecs-rewind/shooter'
import { expect, test } from 'vitest'
import { createGame, MOBILE, rig } from '../unit/client/game.ts'
import { seeded } from '../unit/net/game.ts'

const RIFLE = { damage: 1, range: 100, cooldownMs: 40 }
const box = (center, halfExtents) => ({ bone: 'deck', zone: 'deck', shape: 'box', center, halfExtents })
const deckRig = {
  version: 1,
  bones: ['deck'],
  hitboxes: [
    box([0, -0.2, 0], [4, 0.2, 4]),
    box([0, 1.2, 0], [0.6, 1.2, 0.6]),
    ...[-4, 4].flatMap((side) => [box([side, 0.5, 0], [0.05, 0.5, 4]), box([0, 0.5, side], [4, 0.5, 0.05])]),
  ],
}

function turned(x, z, yaw) {
  return [x * Math.cos(yaw) + z * Math.sin(yaw), z * Math.cos(yaw) - x * Math.sin(yaw)]
}

test.each([
  ['200 ms', { upMs: 100, downMs: 100 }],
  ['a mobile link', MOBILE],
])('at %s, 997 in 1,000 of the hits on screen count, from riders and at them', async (_, link) => {
  const sides = new Map()
  // A step at 5 m/s along the deck's own x, which for the player on the ground is a turning line too.
  function move(components, eid, { x }) {
    const { Position, State } = components
    const [dx, dz] = turned((5 * x) / 60, 0, State.yaw[sides.get(components)?.()] ?? 0)
    Position.x[eid] += dx
    Position.z[eid] += dz
  }
  const game = await createGame({ weapons: RIFLE, move })
  const { Position, Rotation, State } = game.components
  const deck = game.spawn(0, 0, 0)
  game.rewind.track(deck, game.rewind.defineRig(deckRig, poseFromColumns(Position, Rotation)), { cover: true })
  sides.set(game.components, () => deck)
  const players = []
  for (let count = 0; count < 3; count++) players.push(await game.join(link, { frameMs: 1000 / 60.1 }))
  const riders = players.slice(1)
  for (const [index, { eid }] of players.entries()) {
    Position.z[eid] = [-8, -2.5, 2.5][index]
    Position.x[eid] = index === 0 ? -16 : 0
    game.rewind.teleport(eid)
  }
  for (const { eid } of riders) game.server.attach(eid, deck)
  game.move = () => {
    const offsets = riders.map(({ eid }) => [Position.x[eid] - Position.x[deck], Position.z[eid] - Position.z[deck]])
    State.yaw[deck] += 1 / 60
    const yaw = State.yaw[deck]
    Position.x[deck] += (8 / 60) * Math.cos(yaw)
    Position.z[deck] -= (8 / 60) * Math.sin(yaw)
    Rotation.y[deck] = Math.sin(yaw / 2)
    Rotation.w[deck] = Math.cos(yaw / 2)
    for (const [index, { eid }] of riders.entries()) {
      const [x, z] = turned(...offsets[index], 1 / 60)
      Position.x[eid] = Position.x[deck] + x
      Position.z[eid] = Position.z[deck] + z
    }
  }
  await game.run(1000)

  const random = seeded(7)
  for (const player of players) {
    const { client, components, world } = player
    const write = poseFromColumns(components.Position, components.Rotation)
    const drawnDeck = client.toClient(deck)
    sides.set(components, () => drawnDeck)
    const bodies = () => [...query(world, [components.State])].filter((eid) => eid !== drawnDeck)
    const targets = [
      { rig, write, entities: bodies },
      { rig: deckRig, write, entities: () => [drawnDeck], cover: true },
    ]
    // With no tolerance to apply, this finds what is under the crosshair, and sends the ray as it is.
    const shooter = createShooter(client, { weapons: RIFLE, targets, originToleranceExtents: Infinity })
    const placeOf = (eid) => ['x', 'y', 'z'].map((axis) => player.sees(eid, 'Position', axis))
    player.seen = new Map()
    player.shoot = () => {
      const [x, , z] = placeOf(player.eid)
      const [deckX, , deckZ] = placeOf(deck)
      const [along] = turned(x - deckX, z - deckZ, -player.sees(deck, 'State', 'yaw'))
      if (!riders.includes(player)) player.controls.x = Math.sign(Math.sin(game.clock.now() / 150))
      else if (Math.abs(along) > 2.5) player.controls.x = -Math.sign(along)
      else player.controls.x ||= 1
      const others = players.filter((other) => other !== player)
      const [targetX, , targetZ] = placeOf(others[Number(random() < 0.5)].eid)
      const direction = [targetX + 0.4 * random() - 0.2 - x, 0.8 * random() - 0.65, targetZ + 0.4 * random() - 0.2 - z]
      for (const { shot, hits } of shooter.fire({ origin: [x, 1.65, z], direction }))
        if (hits.length > 0 && hits[0].entity !== drawnDeck) player.seen.set(shot, hits[0])
    }
  }
  await game.run(40_000)
  const shareOf = (shooters) => {
    const judged = shooters.flatMap(({ verdicts, seen }) =>
      verdicts.filter(({ shot }) => seen.has(shot)).map(({ shot, hits }) => [seen.get(shot), hits[0]]),
    )
    expect(judged.length).toBeGreaterThan(500)
    return judged.filter(([seen, hit]) => hit?.entity === seen.entity && hit.zone === seen.zone).length / judged.length
  }
  const shares = [shareOf(riders), shareOf([players[0]])]
  expect(Math.min(...shares)).toBeGreaterThanOrEqual(0.997)
})
