// Turns the library's verdicts and impacts into tracers, rockets, wounds and kills.
import { addEntity } from 'bitecs'
import { playClip, type ShotHit } from 'bitecs-rewind'
import type { ServerMessage } from '../shared/protocol.ts'
import { BLAST, endsOf, LAUNCHER, WEAPONS } from '../shared/weapons.ts'
import type { Arena } from './arena.ts'

type Wound = Pick<ShotHit, 'entity' | 'damage'>
type Kill = Extract<ServerMessage, { type: 'kill' }>

/** Applies this tick's verdicts. */
export function applyShots(arena: Arena): void {
  const { world, components, rewind, net } = arena
  for (const result of rewind.results) {
    const { shooter, weapon, hits } = result
    const profile = arena.profiles.get(shooter)
    if (!profile || result.status === 'rejected') continue
    profile.firedAt = arena.timeMs
    // Those from whom fog hides the shooter get none of these events.
    net.emit('shot', shooter, { weapon })
    const isRocket = WEAPONS[weapon] === LAUNCHER
    if (isRocket) net.launch(addEntity(world, components.Position, components.Rocket), result)
    else for (const { x, y, z } of endsOf(result)) net.emit('tracer', shooter, { x, y, z })

    const isHeadshot = (victim: number): boolean =>
      hits.some(({ entity, zone }) => entity === victim && zone === 'head')
    for (const hit of hits)
      wound(arena, shooter, hit, isRocket ? 'rocket' : isHeadshot(hit.entity) ? 'headshot' : 'shot')
  }
}

/** Sets off the rockets that ended on this tick. A blast spares its own shooter, and whoever is behind cover. */
export function applyBlasts(arena: Arena): void {
  const { rewind, net } = arena
  for (const { shooter, time, point, hits, status } of rewind.impacts) {
    if (!arena.profiles.has(shooter) || status === 'spent') continue
    const caught = rewind
      .overlapSphere(time, point, BLAST.radius, { lineOfSight: true, layers: LAUNCHER.layers, ignore: shooter })
      .filter(({ entity }) => !arena.components.Fighter.shielded[entity])
      .map(({ entity, distance }) => ({ entity, damage: BLAST.damage * (1 - distance / BLAST.radius) }))
    for (const each of [...hits, ...caught]) wound(arena, shooter, each, 'rocket')
    if (caught.length > 0) net.emit('blastHit', shooter)
  }
}

function wound(arena: Arena, shooter: number, { entity, damage }: Wound, how: Kill['how']): void {
  const { health } = arena.components.Fighter
  const [killer, victim] = [shooter, entity].map((eid) => arena.profiles.get(eid))
  // A rewound shot can meet someone who has died since.
  if (!killer || !victim || health[entity] === 0) return
  health[entity] = Math.max(0, health[entity] - Math.round(damage))
  victim.hurtAt = arena.timeMs
  playClip(arena.components.Animation, entity, 'land', { layer: 'hurt', fadeMs: 50, speed: 2, restart: true })
  if (health[entity] > 0) return

  arena.rewind.kill(entity)
  victim.diedAt = arena.timeMs
  victim.killer = shooter
  victim.score.deaths++
  killer.score.kills++
  arena.net.broadcast({ type: 'kill', killer: killer.score.name, victim: victim.score.name, how } satisfies Kill)
}
