import { realpath } from 'node:fs/promises'
import { join, relative, sep } from 'node:path'
import { UserError } from '../../../shared/errors.ts'
import { isInside } from '../system/folders.ts'
import { readTextStart } from '../system/text-files.ts'
import { cachedNames } from '../system/file-cache.ts'

const MAX_FILES = 200
const MAX_NESTING = 4

/** Where a session looks for what it should know. */
export interface ContextFolders {
  /** Reprise's own folder. */
  home: string
  /** The person's home directory. */
  user: string
  /** Where the session works. */
  folder: string
  /** From the repository's root down to `folder`. */
  fromRoot: readonly string[]
  /** `folder`, unless that is a worktree. */
  workspace: string
  /** The person's `~/.claude`. */
  claudeHome: string
  /** The same once they have accepted it, and null until then. */
  personal: string | null
}

/** A path as the tools take it: relative to the workspace where it is inside. */
export const toolPath = (folder: string, path: string): string =>
  isInside(folder, path) ? relative(folder, path).replaceAll(sep, '/') : path

/** Follows a link only to other prose, or a cloned repository could have a private key sent off. */
export async function readMarkdown(path: string, maxBytes: number) {
  const target = await realpath(path)
  if (!/\.(md|mdc|markdown)$|rules$/i.test(target)) {
    throw new UserError(`${path} links to a file that is not Markdown, so it is not read.`)
  }
  return readTextStart(target, maxBytes)
}

/** Null for the person's own, which is no project's even where their home directory is one. */
export function claudeFolderIn(parent: string, { claudeHome }: ContextFolders): string | null {
  const folder = join(parent, '.claude')
  return folder === claudeHome ? null : folder
}

/** The folders that hold one kind of file, the nearest to the workspace first. */
export function shelvesOf(folders: ContextFolders, kind: 'agents' | 'commands') {
  const inProject = folders.fromRoot
    .toReversed()
    .flatMap((parent) => claudeFolderIn(parent, folders) ?? [])
  const own = folders.personal ? [folders.home, folders.personal] : [folders.home]
  return [
    ...inProject.map((parent) => ({ shelf: join(parent, kind), scope: 'project' as const })),
    ...own.map((parent) => ({ shelf: join(parent, kind), scope: 'user' as const })),
  ]
}

const namesIn = cachedNames(/^[^.]/)

export async function markdownFilesIn(folder: string, nesting = MAX_NESTING): Promise<string[]> {
  const files: string[] = []
  for (const name of (await namesIn(folder)).slice(0, MAX_FILES)) {
    const path = join(folder, name)
    if (files.length >= MAX_FILES) break
    if (/\.md$/i.test(name)) files.push(path)
    else if (nesting > 1) files.push(...(await markdownFilesIn(path, nesting - 1)))
  }
  return files.slice(0, MAX_FILES)
}

export const firstOfEachName = <Item extends { name: string }>(items: readonly Item[]): Item[] =>
  [...Map.groupBy(items, ({ name }) => name.toLowerCase()).values()].flatMap((same) =>
    same.slice(0, 1),
  )
