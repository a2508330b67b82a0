import { poseFromClips } from 'bitecs-rewind'
import { animateCharacter } from 'bitecs-rewind/three'
import { Quaternion } from 'three'
import { describe, test } from 'vitest'
import { seeded } from '../gltf/figure.ts'
import { characters } from './characters.ts'
import { compare, createControls, expectClose, posedByMixer, poseOf } from './oracle.ts'

/** One to three layers, whose weights may come to less or more than 1. */
const randomLayers = (random, { clips }, count) =>
  Array.from({ length: count }, () => [Math.floor(random(0, clips.length)), random(), random(0, 0.8)])

describe.each(characters)('%s', (_, character) => {
  const { rig, skeleton, clips, scene, animations } = character

  function worstOver(cases) {
    const { controls, play } = createControls(clips)
    const writer = poseFromClips(rig, skeleton, controls)
    const worst = { millimetres: 0, degrees: 0 }
    for (const playing of cases) {
      play(...playing)
      const model = posedByMixer(scene, animations, playing)
      compare(
        poseOf(writer, rig),
        rig.bones.map((name) => model.getObjectByName(name)),
        worst,
      )
    }
    return worst
  }

  test('every clip is within 1 mm and 0.1° of the AnimationMixer', () => {
    expectClose(worstOver(clips.flatMap((_, clip) => Array.from({ length: 23 }, (_, step) => [[clip, step / 23, 1]]))))
  })

  test('blends of up to three clips are within 1 mm and 0.1° of the AnimationMixer (seed 1)', () => {
    const random = seeded(1)
    expectClose(worstOver(Array.from({ length: 150 }, (_, index) => randomLayers(random, character, 1 + (index % 3)))))
  })

  test('animateCharacter draws what poseFromClips judges, as it moves, turns and aims (seed 2)', () => {
    const random = seeded(2)
    const scaled = { ...rig, modelScale: 0.9 }
    const { controls, play, place, turn } = createControls(clips, {
      yaw: [0],
      yawOffset: 1,
      pitch: [0],
      aim: character.aim,
    })
    const writer = poseFromClips(scaled, skeleton, controls)
    const { update, bones } = animateCharacter(scaled, posedByMixer(scene, [], []), animations, controls)
    const worst = { millimetres: 0, degrees: 0 }
    for (let frame = 0; frame < 200; frame++) {
      // Some frames keep the last one's clips, which the mixer then does not write again.
      if (frame % 3 !== 2) play(...randomLayers(random, character, frame % 4))
      for (const column of [place.x, place.y, place.z]) column[0] = random(-50, 50)
      const rotation = new Quaternion(random(-1), random(-1), random(-1), random(-1)).normalize()
      for (const part of 'xyzw') turn[part][0] = rotation[part]
      controls.yaw[0] = random(-7, 7)
      controls.pitch[0] = random(-1.5, 1.5)
      update(0)
      compare(poseOf(writer, rig), bones, worst)
    }
    expectClose(worst)
  })
})
