import { type Dirent, realpathSync, statSync } from 'node:fs'
import { readdir, stat } from 'node:fs/promises'
import { homedir } from 'node:os'
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { codeOf, UserError } from '../../../shared/errors.ts'
import type { FolderListing } from '../../../shared/model/session.ts'
import { statIfThere } from './file-cache.ts'

/** The person's own home directory. */
export const userFolder = (env: NodeJS.ProcessEnv): string =>
  (process.platform === 'win32' ? env.USERPROFILE : env.HOME) || homedir()

export const expandTilde = (path: string, user: string): string =>
  path.replace(/^~(?=$|[/\\])/, () => user)

/** For a path from a client, which shares no current folder with the engine. */
export const fromUserFolder = (path: string, user: string): string =>
  resolve(user, expandTilde(path, user))

/** Where everything that Reprise stores is kept. */
export function homeFolder(env: NodeJS.ProcessEnv, platform = process.platform): string {
  const user = userFolder(env)
  // A `~` survives in quotes, and in launchers that are no shell.
  if (env.REPRISE_HOME) return resolve(expandTilde(env.REPRISE_HOME, user))
  if (platform === 'darwin') return join(user, 'Library', 'Application Support', 'Reprise')
  if (platform === 'win32') {
    return join(env.LOCALAPPDATA || join(user, 'AppData', 'Local'), 'Reprise')
  }
  const data = env.XDG_DATA_HOME
  return join(data && isAbsolute(data) ? data : join(user, '.local', 'share'), 'reprise')
}

export const settingsPath = (home: string): string => join(home, 'settings.json')

/** By name alone: links are not followed. A folder is inside itself. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(folder, path)
  return way !== '..' && !way.startsWith(`..${sep}`) && !isAbsolute(way)
}

export interface Move {
  from: string
  to: string
}

/** Where a path is once a folder has moved, with all that it holds. */
export const afterMove = ({ from, to }: Move, path: string): string =>
  isInside(from, path) ? join(to, relative(from, path)) : path

/** The real path of a project's folder, or a refusal that says what is wrong with it. */
export function realFolder(folder: string): string {
  try {
    const path = realpathSync.native(folder)
    if (statSync(path).isDirectory()) return path
  } catch (error) {
    const cause =
      codeOf(error) === 'EACCES'
        ? 'cannot be opened: check its permissions'
        : 'does not exist: check the path'
    throw new UserError(`The folder ${resolve(folder)} ${cause}.`)
  }
  throw new UserError(`${resolve(folder)} is a file: give the project's folder instead.`)
}

const MAX_LISTED_FOLDERS = 5000

export async function listFolders(folder: string, user: string): Promise<FolderListing> {
  const path = fromUserFolder(folder, user)
  const entries = await readdir(realFolder(path), { withFileTypes: true }).catch(
    (error: unknown) => {
      if (codeOf(error) !== 'EACCES') throw error
      throw new UserError(`The folder ${path} cannot be opened: check its permissions.`)
    },
  )
  const isFolder = async (entry: Dirent) =>
    entry.isSymbolicLink()
      ? (await stat(join(path, entry.name)).catch(() => null))?.isDirectory()
      : entry.isDirectory()
  const areFolders = await Promise.all(entries.map(isFolder))
  const names = entries
    .filter((_, at) => areFolders[at])
    .map(({ name }) => name)
    .sort(new Intl.Collator('en', { numeric: true }).compare)
  const omitted = names.splice(MAX_LISTED_FOLDERS).length
  return { path, names, omitted }
}

/** From the repository's root down to `folder`; outside a repository, `folder` alone. */
export function foldersFromRoot(folder: string): string[] {
  const chain: string[] = []
  for (let current = folder; current !== chain[0]; current = dirname(current)) {
    chain.unshift(current)
    if (statIfThere(join(current, '.git'))) return chain
  }
  return [folder]
}
