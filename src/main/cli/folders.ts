/** The folders that a command is given, on the machine that it is for. */

import { UserError } from '../../shared/errors.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { realFolder } from '../engine/index.ts'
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
  return client.resolveFolder({ folder: absolutePath(folder) })
}
