// The three.js scene, and the two files that the page downloads.
import { createWalls } from 'bitecs-rewind'
import { levelFromScene } from 'bitecs-rewind/three'
import { Color, DirectionalLight, HemisphereLight, PerspectiveCamera, Scene, WebGLRenderer } from 'three'
import { MeshoptDecoder } from 'three/addons/libs/meshopt_decoder.module.js'
import { DRACOLoader } from 'three/addons/loaders/DRACOLoader.js'
import { GLTFLoader } from 'three/addons/loaders/GLTFLoader.js'
import { CHARACTER_FILE, LEVEL_FILE } from '../shared/settings.ts'

const loader = new GLTFLoader().setMeshoptDecoder(MeshoptDecoder).setDRACOLoader(new DRACOLoader())
export const [level, character] = await Promise.all([loader.loadAsync(LEVEL_FILE), loader.loadAsync(CHARACTER_FILE)])

/** The same walls as the server's, taken from the level that is drawn. */
export const walls = createWalls(levelFromScene(level.scene))

const sun = new DirectionalLight('#fff3e0', 1.8)
sun.position.set(2, 5, 3)

export const scene = new Scene()
scene.background = new Color('#a9d3f5')
scene.add(level.scene, sun, new HemisphereLight('#dcecff', '#c4b8a4', 2))

export const camera = new PerspectiveCamera(65, 1, 0.05, 500)
export const renderer = new WebGLRenderer({ canvas: document.querySelector('canvas') ?? undefined, antialias: true })

function fitWindow(): void {
  renderer.setPixelRatio(devicePixelRatio)
  renderer.setSize(innerWidth, innerHeight)
  camera.aspect = innerWidth / innerHeight
  camera.updateProjectionMatrix()
}

fitWindow()
addEventListener('resize', fitWindow)

// Compiling shaders can freeze a page for seconds, and the server drops a player who is silent. So do it before joining.
await renderer.compileAsync(scene, camera)
await renderer.compileAsync(character.scene, camera, scene)
