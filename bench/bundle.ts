import { isAbsolute } from 'node:path'
import { build, type InlineConfig } from 'tsdown'

/**
 * Bundles programs as the package is built: the library in plain JavaScript, and its dependencies left as they are. Run
 * through tsx, they would pay for naming every closure that they make.
 */
export async function buildPrograms(options: InlineConfig): Promise<void> {
  await build({
    config: false,
    deps: { neverBundle: (id) => !/^(\.|bitecs-rewind)/.test(id) && !isAbsolute(id) },
    dts: false,
    logLevel: 'error',
    ...options,
  })
}
