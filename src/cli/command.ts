import { rewindError } from '../check.ts'
import { createGame } from './create.ts'
import { type Printed, parseCommand, USAGE } from './options.ts'
import { runRigCommand } from './rigs.ts'

/** Runs the command line. It throws, before it writes anything, if the arguments or the files are wrong. */
export async function runCommand(args: string[]): Promise<Printed> {
  const { values, positionals } = parseCommand(args)
  if (values.help) return { result: USAGE, remarks: [] }
  const [command, ...paths] = positionals
  if (command === 'create') {
    if (paths.length === 1 && paths[0] !== '' && Object.keys(values).length === 0) return createGame(paths[0])
    throw rewindError('"create" takes one folder and no options, as in: bitecs-rewind create my-game')
  }
  if ((command === 'fit' && paths.length === 1) || (command === 'score' && paths.length === 2))
    return runRigCommand(command, paths, values)
  throw rewindError(
    'give "create FOLDER", "fit MODEL" or "score MODEL RIG", with one value after each option; see --help.',
  )
}
