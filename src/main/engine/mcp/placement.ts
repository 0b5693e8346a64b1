/**
 * Where a server's program starts once commands have been free to write the workspace. `npx` and
 * `python -m` look in the working folder first, so none starts there outside the sandbox.
 */

import { mkdirSync } from 'node:fs'
import { delimiter, dirname, isAbsolute, join, resolve } from 'node:path'
import type { Session } from '../../../shared/model/session.ts'
import { digestOf } from '../system/file-cache.ts'
import type { Core } from '../core/core.ts'
import { realOrNull } from '../permissions/sandbox/mounts.ts'
import { splitPath } from '../permissions/sandbox/sandbox.ts'
import type { Environment } from '../system/child-environment.ts'
import { expandTilde, isInside, userFolder } from '../system/folders.ts'
import { type ServerEntry, withVariables } from './config.ts'

const BETWEEN_WORDS = /[\s=:,;"']+/
const FROM_HERE = /^\.\.?(\/|$)/
const FILE_NAME = /^(?![/~@$-]).*\.([cm]?[jt]s|py|rb|php|sh|jar|json|toml|ya?ml|db|sqlite3?)$/i

/** What to say when its program fails, since its place may be the cause. */
export function adviceFor({ source, place }: ServerEntry): string | undefined {
  if (!place) return undefined
  const since = 'since the mode auto has been used in this workspace'
  if (source === 'client') {
    return `It ${place === 'apart' ? 'starts outside the workspace' : 'runs in the sandbox'}, ${since}. To choose its place, move it to your Reprise settings and give it "inWorkspace".`
  }
  if (place === 'apart') {
    return `It starts outside the workspace, ${since}. If it needs that folder, give it "inWorkspace": true in your settings.`
  }
  return source === 'workspace'
    ? `It runs in the sandbox, ${since}. One that needs more belongs in your own settings, under another name.`
    : `It runs in the sandbox, ${since}. If it runs no code from there, give it "inWorkspace": false in your settings.`
}

export function placed(entry: ServerEntry, session: Session, env: Environment): ServerEntry {
  const { source, config } = entry
  if (typeof config === 'string' || 'url' in config) return entry
  const inWorkspace =
    source === 'workspace' || (config.inWorkspace ?? namesWorkspace(entry, session, env))
  return { ...entry, place: inWorkspace ? 'sandbox' : 'apart' }
}

/**
 * Never by which files exist there: a command could make one with an argument's name, to have its
 * own code started with the server's tokens.
 */
function namesWorkspace(entry: ServerEntry, session: Session, env: Environment): boolean {
  try {
    const filled = withVariables(entry, env, session.folder)
    if ('url' in filled) return false
    const { command, args, cwd } = filled
    const texts = [command, ...args, ...Object.values(filled.env)]
    if (cwd) {
      // Relative names then start from there.
      const start = resolve(session.folder, expandTilde(cwd, userFolder(env)))
      const words = texts.flatMap((text) => text.split(BETWEEN_WORDS))
      const paths = [start, ...texts, ...words.map((word) => resolve(start, word))]
      return paths.some((path) => leadsInto(session, path))
    }
    const isRelative = (word: string) => FROM_HERE.test(word) || FILE_NAME.test(word)
    return (
      (command.includes('/') && !isAbsolute(command)) ||
      texts.some((text) => leadsInto(session, text)) ||
      texts.some((text) => !isAbsolute(text) && text.split(BETWEEN_WORDS).some(isRelative))
    )
  } catch {
    // A variable is not set, which its start will say.
    return false
  }
}

/** Whether the text holds an absolute path in the session's folder or its workspace. */
function leadsInto({ workspace, folder }: Session, text: string): boolean {
  const paths = [text, ...text.split(BETWEEN_WORDS)].filter(isAbsolute)
  const real = paths.flatMap((path) =>
    [path, dirname(path)].map((each) => realOrNull(each) ?? each),
  )
  return [workspace, folder].some(
    // The first finds a name with spaces in a longer text.
    (root) => `${text}/`.includes(`${root}/`) || real.some((path) => isInside(root, path)),
  )
}

/** A folder that no command can write, and an environment with no way back into the workspace. */
export async function apartFrom(core: Core, session: Session, env: Environment) {
  const folder = join(core.home, 'mcp', digestOf(session.workspace).slice(0, 16))
  mkdirSync(folder, { recursive: true, mode: 0o700 })
  const kept = Object.entries(env).filter(([, value]) => !leadsInto(session, value))
  const { safe } = await splitPath(core, env)
  const PATH = safe.filter((each) => !leadsInto(session, each)).join(delimiter)
  return { folder, env: { ...Object.fromEntries(kept), PATH, PWD: folder } }
}
