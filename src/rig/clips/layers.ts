import * as v from 'valibot'
import { listNames, name, rewindError } from '../../check.ts'

/** The schemas of `LayerOptions`. */
export const layerOptions = {
  /** The bones that it moves, each with everything below it, such as `['chest']`. Default: all. */
  mask: v.optional(v.pipe(v.array(name, 'a list of bone names'), v.nonEmpty('a list of at least one bone name'))),
  /** Adds how its clip differs from that clip's first frame or, given a clip's name, from the first frame of that. */
  additive: v.optional(v.union([v.boolean(), name], 'true, false or the name of a clip')),
}

/** How a layer acts on the layers below it. With neither option, it replaces the whole pose, by its weight. */
export interface LayerOptions extends v.InferInput<v.ObjectSchema<typeof layerOptions, undefined>> {}

/** Throws unless every clip that plays once is one of `clips`. */
export function checkOnce(once: string[], clips: string[]): void {
  const stray = once.find((clip) => !clips.includes(clip))
  if (stray)
    throw rewindError(
      `"once" names the clip ${JSON.stringify(stray)}, which "clips" lacks; it has ${listNames(clips, stray)}.`,
    )
}

/** The layers from `start` up to `end`, which are blended with each other and then laid on the pass before. */
export interface Pass extends LayerOptions {
  start: number
  end: number
}

/** Numbers in `Playing.values` for a layer. */
export const LAYER_STRIDE = 3
/** Where each is. A layer that plays nothing has the weight 0, and then the others mean nothing. */
export const LAYER_OFFSET = { clip: 0, phase: 1, weight: 2 }

/** What one entity plays: the controls' own layers and clips first, and then those of their animation component. */
export interface Playing {
  /** Written afresh for each pose. */
  values: Float64Array
  passes: Pass[]
  ownLayers: number
  ownClips: number
  /** By clip number. */
  durationsSeconds: Float64Array
  playsOnce: boolean[]
}
