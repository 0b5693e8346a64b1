/** The machine that a command is for: this one, or the one that `--host` names. */

import { homedir } from 'node:os'
import { posix, resolve } from 'node:path'
import { quotedIfNeeded, shellWord } from '../../shared/text.ts'

/** `userFolder` is known once it is connected. */
let host: { name: string; userFolder?: string } | undefined

export const setHost = (name: string, userFolder?: string): void =>
  void (host = { name, userFolder })

export const hostName = (): string | undefined => host?.name

/** After `search`, `--host` is a word to look for like any other flag, unless it names a host. */
export async function looksForHostFlag([command, ...args]: readonly string[]): Promise<boolean> {
  const at = args.findIndex((arg) => /^--host(=|$)/.test(arg))
  if (command !== 'search' || at < 0) return false
  const name = args[at]?.slice('--host='.length) || args[at + 1]
  if (name === undefined) return true
  const { homeFolder, readSettings } = await import('../engine/index.ts')
  const { hosts } = await readSettings(homeFolder(process.env), process.env)
  return !Object.hasOwn(hosts, name)
}

/** How a command for the same machine begins. */
export const reprise = (): string =>
  host ? `reprise --host ${quotedIfNeeded(host.name)}` : 'reprise'

const COMMAND = /\breprise(?= (attach|import|jobs|list|locate|mcp|resume|run|stop|trust)\b)/g

/** The paths that were given for a host, each as it was sent. */
const sentPaths = new Set<string>()

/** For a sentence that names a command or a path, and was worded without a thought for hosts. */
export function forTarget(sentence: string): string {
  if (!host) return sentence
  const isMissing = (path: string) =>
    sentence.includes(`${path} `) && /check the path/.test(sentence)
  const missing = [...sentPaths].findLast(isMissing)
  const said = sentence.replace(COMMAND, reprise)
  return missing ? `${said} It was looked for on ${host.name}.${hintAtTilde(missing)}` : said
}

function hintAtTilde(path: string): string {
  const home = homedir()
  if (home === host?.userFolder || !path.startsWith(`${home}/`)) return ''
  return ` Your shell expands ~ on this machine, unless it is quoted: ${shellWord(`~${path.slice(home.length)}`)}`
}

/** On a host, as with `ssh`, a relative path starts in the home directory. */
export function absolutePath(path: string): string {
  if (!host?.userFolder) return resolve(path)
  const there = posix.resolve(host.userFolder, path.replace(/^~(?=$|\/)/, '.'))
  sentPaths.add(there)
  return there
}
