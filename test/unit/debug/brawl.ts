// A seeded room in which everything that can happen to a shot does.
import { createRewindCore } from '../../../src/core.ts'
import { recordShots } from '../../../src/debug/index.ts'
import { seeded } from '../plugin/oracle/dice.ts'

const figure = {
  version: 1,
  bones: ['hips', 'head'],
  hitboxes: [
    { bone: 'head', zone: 'head', shape: 'sphere', center: [0, 0.1, 0], radius: 0.2 },
    { bone: 'hips', zone: 'body', shape: 'capsule', from: [0, -0.4, 0], to: [0.1, 0.4, 0], radius: 0.3 },
    {
      bone: 'hips',
      zone: 'body',
      shape: 'box',
      center: [0, 0, 0.3],
      halfExtents: [0.3, 0.3, 0.05],
      rotation: [0.2, 0, 0, 1],
      material: 'armor',
    },
  ],
}
const crouched = { ...figure, hitboxes: figure.hitboxes.slice(0, 2) }
const door = {
  ...figure,
  hitboxes: [
    { bone: 'hips', zone: 'door', shape: 'box', center: [0, 0, 0], halfExtents: [1.5, 2, 0.1], material: 'wood' },
  ],
}

const base = { damage: 20, range: 30, cooldownMs: 0, zones: { head: 4 }, materials: { armor: 0.5 } }
const penetration = { flesh: 0.7, wood: 0.5 }
export const WEAPONS = {
  rifle: base,
  slow: { ...base, cooldownMs: 700 },
  revolver: { ...base, magazine: 2, reloadMs: 600 },
  shotgun: { ...base, pellets: 6, spreadDegrees: 6, falloff: { from: 2, to: 10, keep: 0.2 } },
  thick: { ...base, radius: 0.3, layers: 1 },
  piercing: { ...base, penetration, maxWallThickness: 0.5 },
  everything: { ...base, penetration, radius: 0.1, pellets: 3, spreadDegrees: 3 },
  blooming: { ...base, range: 4, pattern: 'shared', spreadOf: ({ id = 1 }) => (id % 20 === 0 ? NaN : id % 9) },
  endless: { ...base, range: Infinity, layers: 2, zones: { HEAD: 4 } },
  rocket: { ...base, radius: 0.1, projectile: { speed: 70 } },
  arrows: { ...base, range: 9, pellets: 2, spreadDegrees: 2, projectile: { speed: 50, gravity: [0, -9.8, 0] } },
}

const PLAYERS = [1, 2, 3, 4, 5, 6]
const DOOR = 7

/** Plays 2.5 s, and calls `see` with each report and the result that the game got. */
export function playBrawl(seed, see) {
  const random = seeded(seed)
  const spread = (size) => (random() * 2 - 1) * size
  const pick = (items) => items[Math.floor(random() * items.length)]
  const sometimes = (share) => random() < share

  let now = pick([0, 30 * 86_400_000])
  const start = now
  function walls(origin, direction) {
    if (sometimes(0.0005)) throw new Error('the level is not loaded')
    const distance = -origin[0] / direction[0]
    const z = origin[2] + distance * direction[2]
    if (!(distance >= 0) || Math.abs(z) < 2) return pick([null, undefined, Infinity])
    return z > 0 ? { distance, thickness: 0.2, material: 'wood' } : distance
  }
  const rewind = createRewindCore({
    tickRate: 50,
    viewDelayMs: pick([0, 100]),
    fudgeMs: pick([0, 7]),
    maxRewindMs: 400,
    now: () => now,
    random,
    occluder: sometimes(0.8) ? walls : undefined,
    originToleranceExtents: pick([0.2, 0.2, Infinity]),
    allowShot: () => (sometimes(0.01) ? JSON.parse('') : sometimes(0.98)),
    fairness: {
      dyingShots: sometimes(0.5),
      invulnerable: pick(['then', 'now', 'either']),
      coverProtection: sometimes(0.7),
    },
    onError: (error) => {
      if (error.message.includes('report')) throw error
    },
  })

  const homes = new Map()
  const placeOf = (eid, time) => {
    const [x, z, phase] = homes.get(eid)
    const angle = (time - start) / 300 + phase
    return [x + 2.5 * Math.sin(angle), 0.2 * Math.cos(3 * angle), z + 1.5 * Math.cos(angle)]
  }
  const write = (eid, out) => {
    const [x, y, z] = placeOf(eid, now)
    const turn = eid === DOOR ? 0 : (now - start) / 200 + eid
    out.set([x, y, z, 0, Math.sin(turn), 0, Math.cos(turn), x, y + 0.7, z, Math.sin(turn), 0, 0, Math.cos(turn)])
    if (sometimes(0.005)) out[0] = NaN
  }
  const rigs = [figure, crouched].map((rig) => rewind.defineRig(rig, write))
  const move = (eid) => homes.set(eid, [spread(4), spread(6), spread(3)])
  function join(eid) {
    move(eid)
    if (sometimes(0.95)) rewind.track(eid, rigs[0], { layers: pick([1, 1, 2]) })
    rewind.equip(eid, pick(Object.values(WEAPONS)))
    rewind.reportRtt(eid, random() * 380)
  }
  PLAYERS.forEach(join)
  move(DOOR)
  rewind.track(DOOR, rewind.defineRig(door, write), { cover: true })

  function fire(eid) {
    const view = rewind.viewOf(eid)
    const origin = placeOf(eid, pick([now, view.time])).map((at) => at + spread(sometimes(0.1) ? 4 : 0.2))
    const direction = placeOf(pick(PLAYERS), view.time).map((at, axis) => at + spread(0.5) - origin[axis])
    const junk = [undefined, { origin, direction: [0, 0, 0] }, { origin: [Infinity, '1', NaN], direction }]
    const drawnOff = [spread(0.3), spread(0.3), sometimes(0.05) ? NaN : 0]
    const sight = {
      id: Math.floor(random() * 1000),
      arrival: now - random() * 20,
      echo: sometimes(0.05) ? pick([Infinity, -Infinity]) : view.time + spread(60),
      floor: pick([-Infinity, view.time - 20]),
      allowanceMs: pick([0, 40, 40, Infinity]),
      isKnown: pick([undefined, (entity) => entity !== 3]),
      maxShift: pick([0.2, Infinity]),
      shift: pick([undefined, (entity, _, out) => out.set(drawnOff.map((part) => part / entity))]),
    }
    const shooter = sometimes(0.01) ? pick([DOOR, -1, NaN]) : eid
    rewind.fire(shooter, sometimes(0.02) ? pick(junk) : { origin, direction }, pick([undefined, sight]))
  }

  const { Hitbox } = rewind.components
  const events = [
    (eid) => rewind.reload(eid),
    (eid) => rewind.equip(eid, [pick(Object.values(WEAPONS)), pick(Object.values(WEAPONS))]),
    (eid) => rewind.select(eid, pick([0, 1, 1])),
    (eid) => [rewind.untrack(eid), join(eid)],
    (eid) => (Hitbox.invulnerable[eid] ^= 1),
    (eid) => Hitbox.rig[eid] && (Hitbox.dead[eid] ? rewind.respawn(eid) : rewind.kill(eid)),
    (eid) => Hitbox.rig[eid] && [move(eid), rewind.respawn(eid)],
    (eid) => Hitbox.rig[eid] && [move(eid), rewind.teleport(eid)],
    (eid) => rewind.track(eid, pick(rigs)),
  ]
  let result: unknown
  recordShots(rewind, {
    filter(given) {
      // A hit that has to wait may yet lose its target.
      result = structuredClone(given)
      return given.reason !== 'too-fast' || sometimes(0.2)
    },
    onReport: (report) => seen.push([report, result]),
  })
  const seen = []
  const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
  for (let tick = 0; tick < 125; tick++) {
    now += pick([20, 20, 20, 13.7, 0, 46])
    for (const eid of PLAYERS) if (sometimes(0.15)) fire(eid)
    if (sometimes(0.25)) pick(events)(pick(PLAYERS))
    if (tick === 100 && seed % 10 === 0) {
      rewind.equip(1, WEAPONS.slow)
      for (let shot = 0; shot < 260; shot++) fire(1)
    }
    SnapshotCommit(MovementCommit(undefined))
    if (sometimes(0.05)) pick(events)(pick(PLAYERS))
    HitscanConfirm(RewindQuery(undefined))
  }
  for (const [report, given] of seen) see(report, given)
}
