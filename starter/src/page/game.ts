// Joins the server, and draws each frame.
import { createWorld, hasComponent } from 'bitecs'
import { geckosClient } from 'bitecs-rewind/geckos/client'
import { createNetClient } from 'bitecs-rewind/net'
import { createShooter } from 'bitecs-rewind/shooter'
import { Vector3 } from 'three'
import { CHEST_HEIGHT, pointAbove } from '../shared/character.ts'
import { move } from '../shared/move.ts'
import { endOf } from '../shared/shots.ts'
import { components, isAlive, Player, protocol } from '../shared/state.ts'
import { aimOfCamera, faceMiddleOfLevel, followPlayer } from './camera.ts'
import { readInput, readTrigger } from './controls.ts'
import { drawShot } from './effects.ts'
import { countVerdict, drawHud, showHit, showMessage } from './hud.ts'
import { addModel, poseModels, removeModel, targets } from './models.ts'
import { camera, renderer, scene, walls } from './scene.ts'

const world = createWorld()

export const client = createNetClient(world, {
  protocol,
  components,
  predict: {
    controls: readInput,
    move: (eid, input) => move(walls, eid, input),
    shoot,
  },
  onAppear(eid) {
    if (hasComponent(world, eid, Player)) addModel(eid)
  },
  onDisappear: removeModel,
  onEvent: {
    shot({ entity, x, y, z }) {
      if (entity !== undefined) drawShot(pointAbove(entity, CHEST_HEIGHT), new Vector3(x, y, z))
    },
  },
  onVerdict: countVerdict,
  onClose(reason) {
    showMessage(`The connection has ended (${reason}). Reload the page to join again.`)
  },
})

const shooter = createShooter(client, { targets: [targets], occluder: walls.occluder })

/** Called before each frame is drawn, while the scene still holds the frame that the player aimed at. */
function shoot(self: number): void {
  if (!readTrigger() || !isAlive(self)) return
  for (const shot of shooter.fire(aimOfCamera())) {
    const isHit = shot.hits.length > 0
    drawShot(pointAbove(self, CHEST_HEIGHT), endOf(shot), isHit)
    if (isHit) showHit()
  }
}

let wasAlive = false

function drawFrame(now: number): void {
  client.update()
  const self = client.entity
  if (self === undefined || client.state !== 'connected') return

  if (isAlive(self) && !wasAlive) faceMiddleOfLevel(self)
  wasAlive = isAlive(self)

  followPlayer(self)
  poseModels(now)
  drawHud(client, self)
  renderer.render(scene, camera)
}

// A quick tap could fall between two ticks, and `press` makes sure that it counts.
addEventListener('keydown', ({ code }) => {
  if (code === 'Space') client.press('jump')
})

// Otherwise a player who reloads the page leaves a body behind, until the server gives up on them.
addEventListener('pagehide', () => client.close())

await client.connect(geckosClient())
renderer.setAnimationLoop(drawFrame)
