/** The folders that a command is given, on the machine that it is for. */

import { homedir } from 'node:os'
import { isAbsolute, relative } from 'node:path'
import { failureOf, UserError } from '../../shared/errors.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { shellWord } from '../../shared/text.ts'
import { isInside, realFolder } from '../engine/index.ts'
import { absolutePath, hostName } from './target.ts'

/** Undefined on a host, and where the current folder has been deleted. */
export function currentFolder(): string | undefined {
  try {
    return hostName() === undefined ? realFolder('.') : undefined
  } catch {
    return undefined
  }
}

/** With its links followed. Refuses one that is not there. */
export async function existingFolder(client: Client, folder: string): Promise<string> {
  const host = hostName()
  if (host === undefined) return realFolder(folder)
  // As from a variable that is not set, it must not stand for the home directory.
  if (folder === '') throw new UserError(`The folder has no name: give a path on ${host}.`)
  return client.resolveFolder({ folder: absolutePath(folder) }).catch((error: unknown) => {
    const { code, message } = failureOf(error)
    if (code !== 'refused') throw error
    const hint =
      isAbsolute(folder) && isInside(homedir(), folder)
        ? ` Your shell expands ~ on this machine, unless it is quoted: ${shellWord(`~/${relative(homedir(), folder)}`)}`
        : ''
    throw new UserError(`On ${host}: ${message}${hint}`)
  })
}
