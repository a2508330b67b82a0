// Writes the starter's level, its character and that character's hitboxes. Run it as: npm run starter:assets
import { writeFile } from 'node:fs/promises'
import { fitRig, formatRig, readCharacter } from 'bitecs-rewind/gltf'
import { buildCharacter } from './character.ts'
import { buildLevel } from './level.ts'

const character = await buildCharacter()
await writeFile('starter/public/level.glb', await buildLevel())
await writeFile('starter/public/character.glb', character)
await writeFile('starter/rig.json', formatRig(fitRig(await readCharacter(character))))
