#!/usr/bin/env node
import { runCommand } from './command.ts'

try {
  const { result, remarks } = await runCommand(process.argv.slice(2))
  for (const remark of remarks) console.error(remark)
  process.stdout.write(result)
} catch (error) {
  console.error((error as Error).message)
  process.exitCode = 1
}
