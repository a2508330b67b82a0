// The server's world: the level's walls, and the plugin that records every hitbox so that it can judge late shots.
import { createWorld } from 'bitecs'
import { createRewind, createWalls, poseFromClips } from 'bitecs-rewind'
import { readLevel, readSkeleton } from 'bitecs-rewind/gltf'
import { characterControls, rig } from '../shared/character.ts'
import { CHARACTER_FILE, LEVEL_FILE, TICK_RATE } from '../shared/settings.ts'

export const world = createWorld()
export const walls = createWalls(await readLevel(`public/${LEVEL_FILE}`))
export const rewind = createRewind(world, { tickRate: TICK_RATE, viewDelayMs: 100, occluder: walls.occluder })

const skeleton = await readSkeleton(`public/${CHARACTER_FILE}`)
export const characterRig = rewind.defineRig(rig, poseFromClips(rig, skeleton, characterControls))
