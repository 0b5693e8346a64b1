import { resolve } from 'node:path'

/** The folder that the app was asked to open. Unpackaged, Electron's first operand is the app. */
export function folderArgument(argv: readonly string[]): string | null {
  const operands = argv.slice(1).filter((argument) => !argument.startsWith('-'))
  const folder = operands[process.defaultApp ? 1 : 0]
  return folder ? resolve(folder) : null
}
