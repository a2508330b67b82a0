export { type AnimatedCharacter, animateCharacter } from './character.ts'
export { levelFromScene } from './level.ts'
export { createShotLines, type ShotLines } from './shot-lines.ts'
