/** How a program's process says why it is ending, from either of its threads. */

import { writeSync } from 'node:fs'
import { dirname, isAbsolute, normalize } from 'node:path'
import { fileURLToPath } from 'node:url'
import type { ProgramFault, ProgramLimits } from './protocol.ts'

/** A pipe of its own, since the IPC channel needs a main thread that is not stuck. */
export const FAULT_PIPE = 4

const OWN_FOLDER = dirname(fileURLToPath(import.meta.url))

export function die(fault: ProgramFault): void {
  try {
    writeSync(
      FAULT_PIPE,
      `${JSON.stringify({ ...fault, message: fault.message.slice(0, 2000) })}\n`,
    )
  } finally {
    // The process leads its own group, so this also ends what the program started.
    process.kill(process.platform === 'win32' ? process.pid : -process.pid, 'SIGKILL')
  }
}

export const tooSlow = ({ timeMs }: ProgramLimits): string =>
  `It did not finish within the time limit of ${timeMs / 1000} s`

export const tooLarge = ({ memoryBytes }: ProgramLimits): string =>
  `It went over the memory limit of ${Math.round(memoryBytes / 2 ** 20)} MB`

/** The innermost frame that is in the program's own files. */
export function ownPlace(
  program: string,
  frames: Iterable<{ url: string; line: number }>,
): string | undefined {
  for (const { url, line } of frames) {
    const file = url.startsWith('file:') ? fileURLToPath(url) : normalize(url)
    const isOurs = dirname(file) === OWN_FOLDER || /[\\/]node_modules[\\/]/.test(file)
    if (file === program || (isAbsolute(file) && !isOurs)) return `${file}:${line}`
  }
  return undefined
}

export function placeInStack(program: string, stack = ''): string | undefined {
  const frames = stack.matchAll(
    /^\s*(?:at (?:async )?)?(?:.*? \()??((?:file:|\/|[A-Za-z]:[\\/]).*?):(\d+)(?::\d+)?\)?$/gm,
  )
  return ownPlace(
    program,
    [...frames].map(([, url = '', line]) => ({ url, line: Number(line) })),
  )
}
