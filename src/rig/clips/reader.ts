import { callback, check, nonNegative } from '../../check.ts'
import { type CharacterControls, checkControls, createPlaying, readPlaying } from './controls.ts'
import { LAYER_OFFSET, LAYER_STRIDE, type LayerOptions } from './layers.ts'

/** A clip that shows in a character's pose. */
export interface PlayingClip {
  name: string
  /** From 0 to the clip's length. */
  timeSeconds: number
  /** Above 0. */
  weight: number
}

/**
 * Clips that are blended with each other by their weights, and then laid on the layers below. If the weights come to
 * less than 1, those layers make up the rest.
 */
export interface PlayingLayer extends LayerOptions {
  /** In the order in which they are blended. */
  clips: PlayingClip[]
}

/**
 * For drawing with any engine. Returns a function that lists what an entity plays now, from the bottom layer up: the
 * same clips, times and weights that `poseFromClips` poses. `secondsOf` gives the length of a clip.
 */
export function createClipReader(
  controls: CharacterControls,
  secondsOf: (clip: string) => number,
): (eid: number) => PlayingLayer[] {
  const names = checkControls(controls)
  check('the second argument of createClipReader', callback(), secondsOf)
  const seconds = names.map((name) =>
    check(`the length of the clip ${JSON.stringify(name)}`, nonNegative, secondsOf(name)),
  )
  const playing = createPlaying(controls, seconds)
  const { values, passes } = playing
  return (eid: number): PlayingLayer[] => {
    readPlaying(controls, eid, playing)
    return passes.map(({ start, end, mask, additive }) => {
      const clips: PlayingClip[] = []
      for (let at = start * LAYER_STRIDE; at < end * LAYER_STRIDE; at += LAYER_STRIDE) {
        const clip = values[at + LAYER_OFFSET.clip]
        const weight = values[at + LAYER_OFFSET.weight]
        if (weight > 0)
          clips.push({ name: names[clip], timeSeconds: values[at + LAYER_OFFSET.phase] * seconds[clip], weight })
      }
      return { mask, additive, clips }
    })
  }
}
