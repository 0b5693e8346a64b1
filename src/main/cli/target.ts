/** The machine that a command is for: this one, or the one that `--host` names. */

import { posix, resolve } from 'node:path'
import { quotedIfNeeded } from '../../shared/text.ts'

/** `userFolder` is known once it is connected. */
let host: { name: string; userFolder?: string } | undefined

export const setHost = (name: string, userFolder?: string): void =>
  void (host = { name, userFolder })

export const hostName = (): string | undefined => host?.name

/** How a command for the same machine begins. */
export const reprise = (): string =>
  host ? `reprise --host ${quotedIfNeeded(host.name)}` : 'reprise'

const COMMAND = /\breprise(?= (attach|import|jobs|list|locate|mcp|resume|run|stop|trust)\b)/g

/** For a sentence that names a command and was worded without a thought for hosts. */
export const forTarget = (sentence: string): string =>
  host ? sentence.replace(COMMAND, reprise) : sentence

/** On a host, as with `ssh`, a relative path starts in the home directory. */
export function absolutePath(path: string): string {
  if (!host?.userFolder) return resolve(path)
  return posix.resolve(host.userFolder, path.replace(/^~(?=$|\/)/, '.'))
}
