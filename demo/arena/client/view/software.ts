// Without a GPU, a browser blocks the page for as long as a WebGL canvas takes to draw. Packets would wait behind
// every frame, and that would count as latency. So such a page draws off screen, and copies each frame when it is done.

/** Whether WebGL is drawn by the CPU. */
export function isDrawnInSoftware(gl: WebGL2RenderingContext): boolean {
  const names = gl.getExtension('WEBGL_debug_renderer_info')
  return /swiftshader|llvmpipe|software|basic render/i.test(names ? gl.getParameter(names.UNMASKED_RENDERER_WEBGL) : '')
}

/** Waits, with the page free to run, until `gl` has drawn its frame, then copies that to `screen`. */
export async function copyWhenDrawn(gl: WebGL2RenderingContext, screen: HTMLCanvasElement): Promise<void> {
  const fence = gl.fenceSync(gl.SYNC_GPU_COMMANDS_COMPLETE, 0)
  gl.flush()
  while (fence && gl.getSyncParameter(fence, gl.SYNC_STATUS) === gl.UNSIGNALED)
    await new Promise((resolve) => setTimeout(resolve, 2))
  gl.deleteSync(fence)
  const { width, height } = gl.canvas
  if (screen.width !== width || screen.height !== height) Object.assign(screen, { width, height })
  screen.getContext('2d', { alpha: false })?.drawImage(gl.canvas, 0, 0)
}
