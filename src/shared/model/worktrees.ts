/** A worktree's life: what it is called, how its work stands, and what its end would cost. */

import type { OnHost } from './machines.ts'
import { plural } from '../text.ts'

export interface WorktreeChoice {
  /** A branch that does not exist yet. By default `reprise/<id>`. */
  branch?: string | undefined
  /** Where it starts. By default what is checked out. */
  base?: string | undefined
}

export interface BaseChoices {
  /** Null on a detached HEAD. */
  current: string | null
  /** The most recently committed to first. */
  branches: string[]
}

/** A worktree's work as it was last measured, so that a list of many needs no git. */
export interface WorkSize {
  /** What its base lacks, committed or not. */
  files: number
  added: number
  removed: number
  merged: boolean
  /** The time of the last run's end that it includes. */
  asOf: number
}

export interface SessionBranch extends OnHost {
  /** The top folder of the worktree. */
  path: string
  branch: string
  size: WorkSize | null
}

/** What git leaves half done while it waits for the person. */
export type Unfinished = 'rebase' | 'merge' | 'cherry-pick' | 'revert'

/** What exists only in one repository: the worktree's own, or one inside it. */
export interface RepositoryRisk {
  files: number
  /** In the worktree those on no branch, and inside it those that were neither pushed nor merged. */
  commits: number
  stashes: number
  unfinished: Unfinished | null
}

export interface WorkAtRisk extends RepositoryRisk {
  /** Submodules and other repositories in the folder. */
  nested: (RepositoryRisk & { path: string })[]
  /** Ignored files and folders of which there is no other copy. */
  ignored: string[]
  /** Those that a tool or the set-up makes again, or that the repository's folder has too. */
  replaceable: string[]
}

export interface Deletion {
  /** Null for a session that has none, or that shares it with another. */
  worktree: { path: string; branch: string; keepsBranch: boolean; risk: WorkAtRisk } | null
}

const MAX_NAMED = 8

export function listNames(names: readonly string[]): string {
  const more = names.length - MAX_NAMED
  return names.slice(0, MAX_NAMED).join(', ') + (more > 0 ? ` and ${more} more` : '')
}

function lossesIn({ files, commits, stashes, unfinished }: RepositoryRisk, where: string) {
  return [
    files > 0 && `uncommitted changes to ${plural(files, 'file')}`,
    commits > 0 && `${plural(commits, 'commit')} ${where}`,
    stashes > 0 && `${stashes} ${stashes === 1 ? 'stash' : 'stashes'}`,
    unfinished && `an unfinished ${unfinished}`,
  ].filter((loss) => typeof loss === 'string')
}

/** All that removing a worktree would destroy, a phrase each. None means that it is safe. */
export function describeLosses({ nested, ignored, ...own }: WorkAtRisk): string[] {
  const inside = nested.flatMap(({ path, ...risk }) =>
    lossesIn(risk, 'kept nowhere else').map((loss) => `${loss} in ${path}`),
  )
  const onlyHere = ignored.length > 0 ? [`the only copy of the ignored ${listNames(ignored)}`] : []
  return [...lossesIn(own, 'on no branch'), ...inside, ...onlyHere]
}

/** What else goes with a session, in no sentence or one. */
export function describeChildrenToDelete(
  { folder }: { folder: string },
  children: readonly { folder: string; workspace: string }[],
): string[] {
  if (children.length === 0) return []
  const hasWorktrees = children.some((it) => it.folder !== folder && it.folder !== it.workspace)
  const worktrees = hasWorktrees ? ' A worktree or a branch of theirs stays if it holds work.' : ''
  return [`That includes its ${plural(children.length, 'sub-agent')}.${worktrees}`]
}

const FILLERS = new Set(
  'a an the please can could would you i we to of in on for and that this it is my our so'.split(
    ' ',
  ),
)

/** A name from a prompt's first words. Empty where it has none. */
export function suggestBranch(prompt: string, taken: readonly string[] = []): string {
  const words = prompt
    .slice(0, 500)
    .toLowerCase()
    .replace(/['’]/g, '')
    .match(/[\p{L}\p{M}\p{N}]+/gu)
  const telling = (words ?? []).filter((word) => !FILLERS.has(word)).slice(0, 5)
  const name = Array.from(telling.join('-')).slice(0, 40).join('').replace(/-$/, '')
  const isTaken = (wanted: string) => taken.some((other) => `${other}/`.startsWith(`${wanted}/`))
  let free = name
  for (let count = 2; isTaken(free); count += 1) free = `${name}-${count}`
  return free
}
