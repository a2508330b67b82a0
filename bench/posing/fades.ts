import { addComponents, addEntity, createWorld, pipe } from 'bitecs'
import {
  advanceAnimation,
  animationFields,
  createAnimation,
  createRewind,
  type PoseWriter,
  playClip,
  poseFromClips,
  poseFromColumns,
  type Rig,
} from 'bitecs-rewind'
import {
  createLink,
  createNetClient,
  createNetServer,
  createSimulatedNetwork,
  createVirtualClock,
  defineProtocol,
} from 'bitecs-rewind/net'
import { vec3 } from 'gl-matrix'
import { uniformInt } from 'pure-rand/distribution/uniformInt'
import { xoroshiro128plus } from 'pure-rand/generator/xoroshiro128plus'
import { skeleton } from '../../demo/character/server.ts'

const FRAME_MS = 1000 / 144
/** The client's clock settles before anything is measured. */
const SETTLE_MS = 3000
/** Not the roll: a blend flips to the other way round as the hips pass half a turn, on the server as in three. */
const clips = ['idle', 'walk', 'run', 'jump', 'fall', 'land']
const options = { clips, once: ['jump', 'land'], layers: { body: {}, arms: { mask: ['chest'] } } }
const protocol = defineProtocol({ name: 'fades', components: { Animation: animationFields(options) } })
const rig: Rig = {
  version: 1,
  bones: ['head'],
  hitboxes: [{ bone: 'head', zone: 'head', shape: 'sphere', center: [0, 0, 0], radius: 0.1 }],
}

const root = poseFromColumns({ x: [0, 0], y: [0, 0], z: [0, 0] })

function headOf(write: PoseWriter, eid: number): Float32Array {
  const pose = new Float32Array(7)
  write(eid, pose)
  return pose
}

/** A run of `watchFades`. */
export interface Fades {
  tickRate: number
  loss: number
  seconds: number
  seed: number
}

/** What `watchFades` saw. Speeds are the head's greatest, in metres a second. */
export interface Watched {
  /** On the server, from one millisecond to the next. */
  served: number
  /** On the client, from frame to frame, over the time by which its view moved on. */
  drawn: number
  /** The same by the client's own clock, so with its leaps after a loss that outlasts the view delay. */
  onScreen: number
  /** The farthest that the drawn head was from the server's at the same moment. */
  gapMillimetres: number
}

/** The mannequin changes clip on two layers four times a second, often in mid-fade, and a client draws it at 144 Hz. */
export async function watchFades({ tickRate, loss, seconds, seed }: Fades): Promise<Watched> {
  const clock = createVirtualClock()
  const world = createWorld()
  const network = createSimulatedNetwork(clock)
  const [served, shown] = [createAnimation(options, 2), createAnimation(options, 2)]
  const twin = { root, animation: served }
  const [poseServed, poseShown, poseTwin] = [{ root, animation: served }, { root, animation: shown }, twin].map(
    (controls) => poseFromClips(rig, skeleton, controls),
  )
  const rewind = createRewind(world, { tickRate, viewDelayMs: 100, now: clock.now })
  const server = createNetServer(rewind, { protocol, components: { Animation: served } })
  const client = createNetClient(createWorld(), { protocol, components: { Animation: shown }, now: clock.now })
  const eid = addEntity(world)
  addComponents(world, eid, served)
  rewind.track(eid, rewind.defineRig(rig, poseServed))
  server.replicate(eid)

  const random = xoroshiro128plus(seed)
  const tickMs = 1000 / tickRate
  const stepsPerTick = Math.round(tickMs)
  const stepMs = tickMs / stepsPerTick
  const path: Float32Array[] = []
  const frames: { time: number; head: Float32Array }[] = []
  function animate(): void {
    const chance = uniformInt(random, 0, tickRate - 1)
    const clip = chance === 3 ? null : clips[uniformInt(random, 0, clips.length - 1)]
    const fadeMs = uniformInt(random, 100, 400)
    if (chance < 4) playClip(served, eid, clip, { layer: chance < 2 ? 'body' : 'arms', fadeMs, restart: true })
    // A twin takes the tick in small steps, to show the head's path. A play that has to wait starts only on a tick.
    twin.animation = structuredClone(served)
    for (const { waiting } of twin.animation.layers) waiting.clip.fill(0)
    for (let step = 0; step < stepsPerTick; step++) {
      advanceAnimation(twin.animation, eid, stepMs)
      path.push(headOf(poseTwin, eid))
    }
    advanceAnimation(served, eid, tickMs)
  }
  function every(periodMs: number, task: () => void): void {
    clock.at(clock.now() + periodMs, () => {
      task()
      every(periodMs, task)
    })
  }

  const { MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm } = rewind.systems
  const commit = pipe(MovementCommit, SnapshotCommit, RewindQuery, HitscanConfirm, server.systems.PostTickDispatch)
  await server.listen(network.server)
  client.connect(network.client(createLink({ upMs: 40, downMs: 40, loss, jitterMs: loss > 0 ? 8 : 0, seed })))
  await new Promise((resolve) => setTimeout(resolve))
  playClip(served, eid, 'idle')
  path.push(headOf(poseServed, eid))
  every(tickMs, () => {
    server.systems.TickDispatch(world)
    animate()
    commit(world)
  })
  every(FRAME_MS, () => {
    client.update()
    if (clock.now() > SETTLE_MS)
      frames.push({ time: client.viewTime, head: headOf(poseShown, client.toClient(eid) as number) })
  })
  clock.advance(SETTLE_MS + 1000 * seconds)

  function servedAt(time: number): vec3 {
    const step = Math.floor(time / stepMs)
    return vec3.lerp([0, 0, 0], path[step], path[step + 1], time / stepMs - step)
  }
  const most = <Item>(items: Item[], measure: (item: Item, last: Item) => number): number =>
    items.slice(1).reduce((peak, item, index) => Math.max(peak, 1000 * measure(item, items[index])), 0)
  return {
    served: most(path.slice(frames[0].time / stepMs), (head, last) => vec3.distance(head, last) / stepMs),
    // A view that stands still, waiting for a snapshot, moves nothing.
    drawn: most(frames, ({ head, time }, last) => vec3.distance(head, last.head) / Math.max(1, time - last.time)),
    onScreen: most(frames, ({ head }, last) => vec3.distance(head, last.head) / FRAME_MS),
    gapMillimetres: most(frames, ({ head, time }) => vec3.distance(head, servedAt(time))),
  }
}
