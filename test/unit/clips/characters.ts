import { readSkeleton } from 'bitecs-rewind/gltf'
import { aim, clips, rig } from '../../../demo/character/mannequin.ts'
import { skeleton } from '../../../demo/character/server.ts'
import { loadMannequin } from '../../../demo/character/three.ts'
import { createFigure, rigOn } from '../gltf/figure.ts'
import { loadWithThree } from './oracle.ts'

const { createModel, animations } = await loadMannequin()
const mannequin = { rig, skeleton, clips, aim, scene: createModel(), animations }

/** A figure with a clip of each interpolation, one of wild turns, and one that moves only an arm. */
async function figureWith({ scaling, prepare, ...options }) {
  const figure = createFigure(options)
  prepare?.(figure)
  for (const [seed, interpolation] of ['STEP', 'LINEAR', 'CUBICSPLINE'].entries())
    figure.addClip(interpolation, { interpolation, seed, scaling })
  figure.addClip('wild', { turn: 3, seed: 7 })
  figure.addClip('wave', { only: ['leftArm'], seed: 8 })
  const glb = await figure.glb()
  const { scene, animations } = await loadWithThree(glb)
  const clips = animations.map(({ name }) => name)
  return { rig: rigOn(), skeleton: await readSkeleton(glb), clips, aim: { head: 0.3, chest: 0.7 }, scene, animations }
}

/** Pairs of a description and a character, as both sides load it. */
export const characters = Object.entries({
  'the mannequin': mannequin,
  'a skinned figure': await figureWith({}),
  'a figure of rigid parts': await figureWith({ rigid: true }),
  'an armature of scale 100, turned by -90°': await figureWith({ armatureScale: 100, armatureTurn: -Math.PI / 2 }),
  'clips that scale bones evenly': await figureWith({ scaling: 'even' }),
  'clips that scale bones unevenly': await figureWith({ scaling: 'uneven' }),
  'a mirrored arm': await figureWith({ prepare: ({ bones }) => bones.rightArm.setScale([1, -1, 1]) }),
})
