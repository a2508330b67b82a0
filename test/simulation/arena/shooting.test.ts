import { drawReport, judgeAgain, readReport } from 'bitecs-rewind/debug'
import { Box3, Ray, Vector3 } from 'three'
import { describe, expect, test } from 'vitest'
import { outcomeOf } from '../../../demo/arena/client/game/explain.ts'
import { headOf } from '../../../demo/arena/client/game/figures.ts'
import { isConfirmed, tallyOf, woundsOf } from '../../../demo/arena/client/game/shots.ts'
import { aimOf, anglesTo, directionOf } from '../../../demo/arena/shared/aim.ts'
import { walls } from '../../../demo/arena/shared/level.ts'
import { eyeOf } from '../../../demo/arena/shared/movement.ts'
import { rig } from '../../../demo/character/mannequin.ts'
import { createSolid, entryDistance, placeSolid } from '../../../demo/match/solid.ts'
import { openRoom } from '../../unit/arena/room.ts'

/** Two players: a shooter at the first spawn, and a target at `x, z`. */
async function openDuel(rttMs, x, z) {
  const room = await openRoom()
  const shooter = await room.join(rttMs)
  const target = await room.join()
  room.place(target.eid, x, z)
  room.play(800)
  const { game } = shooter

  /** Draws a frame with the crosshair on the target's head, raised by `lift`, clicks, and waits for the verdict. */
  function shoot(lift = 0) {
    const figure = game.picture.figures.find(({ isBot }) => !isBot)
    const { Motion } = room.arena.components
    const ahead = new Vector3(Motion.x[target.eid] / 60, lift, Motion.z[target.eid] / 60)
    Object.assign(game.input, anglesTo(game.eye, headOf(figure).add(ahead)))
    room.play(1)
    game.isTriggerHeld = true
    room.play(1)
    game.isTriggerHeld = false
    const shot = game.shots.at(-1)
    expect(shot.verdict).toBeUndefined()
    room.play(rttMs + 250)
    return shot
  }
  return { room, shooter, target, shoot, healthOf: ({ eid }) => room.arena.components.Fighter.health[eid] }
}

describe('hands-free at 200 ms', () => {
  /** Whether a ray meets a head on the bones that three has posed, by the match's test and not the library's. */
  const meetsHead = ({ bones }, { origin, directions }) =>
    rig.hitboxes.some((hitbox) => {
      const solid = createSolid(hitbox)
      placeSolid(solid, bones[rig.bones.indexOf(hitbox.bone)])
      const ray = new Ray(new Vector3(...origin), new Vector3(...directions[0]))
      return hitbox.zone === 'head' && entryDistance(solid, ray) < Infinity
    })

  async function watch(rule, frameMs) {
    const room = await openRoom(frameMs)
    const player = await room.join(200)
    const { game } = player
    game.send({ type: 'rule', rule })
    room.play(500)
    game.isHandsFree = true
    room.play(60_000, () => tallyOf(game.shots).onScreen >= 40)
    const tally = tallyOf(game.shots)
    expect(tally.onScreen).toBeGreaterThanOrEqual(40)
    return { ...player, ...tally, share: tally.confirmed / tally.onScreen }
  }

  test.each([60, 5])(
    'confirms every hit with rewind and under 1 in 10 without, at %i frames a second',
    async (rate) => {
      expect((await watch('echo', 1000 / rate)).share).toBe(1)
      const { game, share, reportOf, sentenceOf } = await watch('off', 1000 / rate)
      expect(share).toBeLessThan(0.1)

      const lost = game.shots.filter((shot) => shot.verdict && outcomeOf(shot).text === 'Hit on screen only')
      const misses = lost.filter((shot) => reportOf(shot).verdict.status === 'miss')
      expect(misses.length).toBeGreaterThan(30)
      for (const shot of misses)
        expect(sentenceOf(shot)).toMatch(
          /^You hit (\w+)’s \w+ on your screen\. Rewind is off.*, \1 (was \d\.\d\d m from|was gone)/,
        )
    },
  )

  test('each shot is on a head as three has posed it', async () => {
    const room = await openRoom(50)
    const { game } = await room.join(200)
    game.isHandsFree = true
    let checked = 0
    room.play(8000, () => {
      for (const shot of game.shots.slice(checked))
        expect(game.picture.figures.some((figure) => meetsHead(figure, shot))).toBe(true)
      checked = game.shots.length
    })
    expect(checked).toBeGreaterThan(10)
  })

  test('cover protection that another player turns on restarts the tally, and ends when they leave', async () => {
    const room = await openRoom(50)
    const [{ game }, other] = [await room.join(200), await room.join()]
    game.isHandsFree = true
    room.play(20_000, () => tallyOf(game.shots).onScreen >= 10)
    other.game.send({ type: 'cover', isOn: true })
    room.play(1000, () => game.rules.cover)
    expect(tallyOf(game.shots).onScreen).toBe(0)
    other.game.client.close()
    room.play(1000)
    expect([game.rules.cover, room.arena.rewind.fairness.coverProtection]).toEqual([false, false])
  })
})

describe('a duel', () => {
  test('five headshots kill, score and reach the feed, and the victim comes back whole', async () => {
    const { room, shooter, target, shoot, healthOf } = await openDuel(100, 3, 11)
    const healths = Array.from({ length: 5 }, () => shoot() && healthOf(target))
    expect(healths).toEqual([76, 52, 28, 4, 0])
    expect(target.game.health).toBe(0)
    expect(target.messages).toContainEqual({ type: 'kill', killer: 'Player 1', victim: 'Player 2', how: 'headshot' })
    room.play(3200)
    expect(target.game.health).toBe(100)
    expect(shooter.game.scores.slice(-2)).toMatchObject([
      { name: 'Player 1', kills: 1, deaths: 0 },
      { name: 'Player 2', kills: 0, deaths: 1 },
    ])
  })

  test('ten pellets hit as the screen showed, reach the others as tracers, and stay out of the share', async () => {
    const { shooter, target, shoot, healthOf } = await openDuel(100, 1.2, 9)
    shooter.game.shooter.arsenal.select(1)
    const shot = shoot(-0.5)
    expect(shot.hits.length).toBeGreaterThan(5)
    expect(shot.verdict.isMispredicted).toBe(false)
    const entity = target.game.client.toClient(shooter.eid)
    const ends = [...shot.hits, ...shot.walls]
      .sort((a, b) => a.pellet - b.pellet)
      .map(({ point: [x, y, z] }) => ({
        x: expect.closeTo(x, 1),
        y: expect.closeTo(y, 1),
        z: expect.closeTo(z, 1),
      }))
    expect(target.events).toMatchObject([{ entity, weapon: 1 }, ...ends])
    expect(target.events).toHaveLength(11)
    expect(shooter.events).toEqual([])
    expect(healthOf(target)).toBeLessThanOrEqual(100 - 9 * shot.hits.length)
    expect(tallyOf(shooter.game.shots).onScreen).toBe(0)
  })

  test('a reload refills the magazine on both sides, and holds fire meanwhile', async () => {
    const { room, shooter, shoot } = await openDuel(100, 3, 11)
    const { game, eid } = shooter
    const rounds = () => [game.shooter.arsenal.ammo, room.arena.rewind.components.Weapon.ammo[eid]]
    shoot(1)
    shoot(1)
    expect(rounds()).toEqual([18, 18])
    game.reload()
    game.isTriggerHeld = true
    room.play(1150)
    expect([game.shots.length, ...rounds()]).toEqual([2, 20, 20])
    room.play(12_000)
    expect(game.shots.length).toBeGreaterThan(25)
    // The bots answer, so one may leave as the player dies.
    expect(game.shots.flatMap(({ verdict }) => verdict?.reason ?? []).filter((why) => why !== 'dead')).toEqual([])
  })

  test('a player who studies a frozen shot shows as shielded, is not hurt, and cannot hurt', async () => {
    const { room, shooter, target, shoot, healthOf } = await openDuel(100, 5, 8)
    const shootWith = ({ game }, isOn) => {
      game.send({ type: 'study', isOn })
      room.play(300)
      const shot = shoot()
      return [outcomeOf(shot).text, woundsOf(shot).length, healthOf(target)]
    }
    expect(shootWith(shooter, true)).toEqual(['Refused: vetoed', 1, 100])
    target.game.send({ type: 'study', isOn: true })
    expect(shootWith(shooter, false)).toEqual(['Denied: cannot be hurt', 0, 100])
    expect(shooter.sentenceOf(shooter.game.shots.at(-1))).toMatch(/but Player 2 was studying .* could not be hurt/)
    expect(shootWith(target, false)).toEqual(['Headshot confirmed', 1, 76])
  })

  test('a blast that hit head and body names both, with the damage done, and saves as a report that opens', async () => {
    const { room, shooter, target, shoot, healthOf } = await openDuel(100, 3, 11)
    shooter.game.shooter.arsenal.select(1)
    const shot = shoot(-0.15)
    expect(new Set(shot.verdict.hits.map(({ zone }) => zone)).size).toBeGreaterThan(1)
    expect(outcomeOf(shot).text).toBe('Headshot confirmed')
    const sentence = shooter.sentenceOf(shot)
    for (const { zone } of shot.verdict.hits) expect(sentence).toContain(`Player 2’s ${zone}`)
    expect(Math.min(100, Number(sentence.match(/(\d+) damage/)[1]))).toBe(100 - healthOf(target))

    const saved = readReport(room.reports.fileAt(`${shooter.reportsPath}${shot.shot}.json`).body)
    expect(judgeAgain(saved).verdict.hits).toHaveLength(shot.hits.length)
  })

  test('a hit that a stalled link loses under Echo is blamed on the link', async () => {
    const { room, shooter, target, shoot } = await openDuel(100, -4, 12)
    Object.assign(target.game.input, { forward: 1, yaw: -Math.PI / 2 })
    room.play(1000)
    shooter.link.set({ upMs: 1000 })
    const shot = shoot()
    room.play(1200)
    expect(shooter.sentenceOf(shot)).toMatch(
      /^You hit .+ on your screen\. Your link was slow or had stalled, so the frame was 1\d{3} ms old.* 800 ms at most/,
    )
  })

  test('a hit that a slow page loses under Echo is blamed on the page', async () => {
    const room = await openRoom(200)
    const { game, sentenceOf } = await room.join(100)
    const isLost = (shot) => shot.verdict && shot.judged && outcomeOf(shot).word === 'Lost'
    // It clicks as a player does: at the frame on screen, just before the next is drawn.
    const { frame } = game
    game.frame = () => {
      if (game.shooter.preview(aimOf(game.eye, directionOf(game.input))).hits.length > 0) game.fire()
      frame()
    }
    game.isHandsFree = true
    room.play(60_000, () => game.shots.some(isLost))
    expect(sentenceOf(game.shots.find(isLost))).toContain('This page was drawing only 5 frames a second')
  })

  test('a shot at a player who has left keeps their name, though another has the id', async () => {
    const { room, shooter, target, shoot } = await openDuel(100, 3, 11)
    target.game.send({ type: 'name', name: 'Ada' })
    const shot = shoot()
    target.game.client.close()
    room.play(500)
    expect((await room.join()).eid).toBe(target.eid)
    expect(shooter.sentenceOf(shot)).toMatch(/^The server found Ada’s head/)
  })

  test('with rewind off, the card gives the distance between the figure seen and the figure judged', async () => {
    const { room, shooter, target, shoot } = await openDuel(200, -4, 12)
    shooter.game.send({ type: 'rule', rule: 'off' })
    Object.assign(target.game.input, { forward: 1, yaw: -Math.PI / 2 })
    room.play(1000)
    const shot = shoot()
    const report = shooter.reportOf(shot)
    const seenX = shot.picture.components.Position.x[shot.hits[0].entity]
    const judgedX = report.candidates.find(({ entity }) => entity === target.eid).rewound.pose[0]
    const [, metres] = shooter
      .sentenceOf(shot)
      .match(/^You hit Player 2’s head on your screen.* was (\S+) m from the figure/)
    expect(Number(metres)).toBeGreaterThan(1)
    expect(Math.abs(Number(metres) - (judgedX - seenX))).toBeLessThan(0.1)
  })

  test('a pillar stops a shot, on the screen and on the server', async () => {
    const { room, shooter, shoot } = await openDuel(100, -5.3, 0.2)
    // The fog would keep the target from the screen.
    shooter.game.send({ type: 'fog', isOn: false })
    room.play(400)
    const shot = shoot()
    expect(shot).toMatchObject({ hits: [], verdict: { status: 'miss' } })
    expect(shooter.sentenceOf(shot)).toBe('Cover stopped the shot on its way to Player 2’s head.')
  })

  test('the door stops a shot where the shooter saw it, though it has opened since', async () => {
    const { room, shooter, shoot } = await openDuel(400, 0, -7)
    const { components, door } = shooter.game.picture
    room.play(8000, () => components.Position.x[door] < 0.1)
    room.play(8000, () => components.Position.x[door] > 1.4)
    const shot = shoot()
    expect(shot).toMatchObject({ hits: [], walls: [{ entity: door }], verdict: { status: 'miss' } })
    const { candidates, verdict } = shooter.reportOf(shot)
    expect(candidates.find(({ entity }) => entity === verdict.walls[0].entity).present.pose[0]).toBeGreaterThan(1.9)
  })

  test.each([
    ['hit', 0],
    ['miss', 0.2],
  ])(
    'a %s on a runner at 5 m/s is drawn with red on the figure seen, and blue ahead by the rewind',
    async (status, lift) => {
      const { room, shooter, target, shoot } = await openDuel(100, -4, 12)
      Object.assign(target.game.input, { forward: 1, yaw: -Math.PI / 2 })
      room.play(1000)
      const shot = shoot(lift)
      const report = shooter.reportOf(shot)
      expect(report.verdict.status).toBe(status)
      const depthMs = report.timing.present - report.verdict.time
      expect(depthMs).toBeGreaterThan(130)

      const { rewound, present } = report.candidates[0]
      expect(present.pose[0] - rewound.pose[0]).toBeCloseTo(0.005 * depthMs, 1)
      const boundsOf = (kind) =>
        new Box3().setFromArray(drawReport(report).lists.find((each) => each.kind === kind).positions)
      const [figure] = shooter.game.picture.figures.filter(({ isBot }) => !isBot)
      const drawnX = shot.picture.components.Position.x[figure.eid]
      expect(Math.abs(boundsOf('rewound').getCenter(new Vector3()).x - drawnX)).toBeLessThan(0.25)
      expect(boundsOf('present').getCenter(new Vector3()).x - drawnX).toBeGreaterThan(0.5)
    },
  )

  test.each([false, true])('a hit on a runner who has since reached cover: protection %s', async (isOn) => {
    const { room, shooter, target, shoot, healthOf } = await openDuel(250, -9, 5.3)
    // From the open into the shadow of the gate's left wing.
    room.place(target.eid, -13, -5.8)
    room.place(shooter.eid, -11, -1)
    target.game.send({ type: 'cover', isOn })
    room.play(1500)
    expect(shooter.game.rules.cover).toBe(isOn)
    target.game.input.right = 1
    room.play(2000, () => room.arena.components.Position.x[target.eid] > -10.6)
    const shot = shoot()
    expect(shot.hits).toHaveLength(1)
    expect([isConfirmed(shot), tallyOf([shot]).spared, healthOf(target)]).toEqual(
      isOn ? [false, 1, 100] : [true, 0, 76],
    )
  })
})

describe('bots', () => {
  test('they leave a player in peace until fired on, and then shoot back', async () => {
    const room = await openRoom(50)
    const { game } = await room.join()
    room.play(8000)
    expect(game.health).toBe(100)
    game.isTriggerHeld = true
    room.play(8000, () => game.health < 100)
    expect(game.health).toBeLessThan(100)
  })

  test('each stands still behind cover, and those before the gate run in the open too', async () => {
    const room = await openRoom(100)
    const { components, profiles } = room.arena
    const spawn = new Vector3(0, 1.65, 8)
    const seen = new Set()
    room.play(40_000, () => {
      for (const [eid, { score }] of profiles) {
        const eye = eyeOf(components, eid)
        const isHidden = walls.occluder(
          spawn.toArray(),
          eye.clone().sub(spawn).normalize().toArray(),
          spawn.distanceTo(eye),
        )
        const speed = Math.hypot(components.Motion.x[eid], components.Motion.z[eid])
        if (isHidden ? speed < 0.1 : speed > 4.9) seen.add(`${score.name} ${isHidden ? 'hides' : 'runs'}`)
      }
    })
    const expected = ['Tick', 'Jitter', 'Packet'].flatMap((name) => [`${name} hides`, `${name} runs`])
    expect([...seen]).toEqual(expect.arrayContaining([...expected, 'Lerp hides', 'Delta hides']))
  })
})
