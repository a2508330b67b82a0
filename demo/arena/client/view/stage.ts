import { DirectionalLight, HemisphereLight, PerspectiveCamera, Scene, WebGLRenderer } from 'three'
import { createScenery, SUN } from './scenery.ts'
import { copyWhenDrawn, isDrawnInSoftware } from './software.ts'

/** The renderer, and the scene with all that never moves. */
export interface Stage {
  scene: Scene
  camera: PerspectiveCamera
  /** A still picture is worth the wait, and is drawn at full resolution. */
  render: (frameMs: number, isStill?: boolean) => Promise<void>
}

/** The resolution falls while most frames take longer than `slowMs`, and rises while most are under `fastMs`. */
const PACE = { slowMs: 55, fastMs: 25, frames: 8, step: 0.85, leastScale: 0.4 }
const LEAST_ASPECT = 1.2

/** The browser cannot draw the game. */
export class NoWebGlError extends Error {}

/** Throws if the browser has no WebGL. With `?sharp` in the URL, the resolution never falls. */
export function createStage(canvas: HTMLCanvasElement): Stage {
  const isSharp = new URLSearchParams(location.search).has('sharp')
  const probe = document.createElement('canvas').getContext('webgl2')
  if (!probe) throw new NoWebGlError('The browser gave no WebGL 2 context.')
  const isSoftware = isDrawnInSoftware(probe)
  const surface = isSoftware ? new OffscreenCanvas(1, 1) : canvas
  const renderer = new WebGLRenderer({ canvas: surface, antialias: isSharp || !isSoftware })
  const camera = new PerspectiveCamera(55, 1, 0.05, 200)
  camera.rotation.order = 'YXZ'
  const sun = new DirectionalLight(0xffe2c0, 2.2)
  sun.position.copy(SUN)
  const scene = new Scene().add(createScenery(), sun, new HemisphereLight(0xcfe0ff, 0x4a4650, 1.5), camera)

  let scale = 1
  const recentMs: number[] = []
  function pace(frameMs: number): void {
    if (isSharp || recentMs.push(frameMs) < PACE.frames) return
    const medianMs = recentMs.splice(0).sort((a, b) => a - b)[PACE.frames / 2]
    if (medianMs > PACE.slowMs)
      scale = Math.max(PACE.leastScale, scale * PACE.step ** Math.min(3, medianMs / PACE.slowMs))
    if (medianMs < PACE.fastMs) scale = Math.min(1, scale / PACE.step)
  }

  function fit(share: number): void {
    const pixels = share * Math.min(devicePixelRatio, 2)
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.ceil(size * pixels) || 1)
    if (width === surface.width && height === surface.height) return
    renderer.setSize(width, height, false)
    camera.aspect = width / height
    // A narrow view keeps its width, and shows more above and below.
    camera.zoom = Math.min(1, camera.aspect / LEAST_ASPECT)
    camera.updateProjectionMatrix()
  }

  return {
    scene,
    camera,
    async render(frameMs, isStill) {
      if (!isStill) pace(frameMs)
      fit(isStill ? 1 : scale)
      renderer.render(scene, camera)
      if (isSoftware) await copyWhenDrawn(renderer.getContext() as WebGL2RenderingContext, canvas)
    },
  }
}
