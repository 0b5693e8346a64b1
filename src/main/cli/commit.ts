/** The commands that commit and merge. They take the defaults, and say what those leave out. */

import { failureOf, UserError } from '../../shared/errors.ts'
import { describeStanding, isProven } from '../../shared/model/checks.ts'
import {
  type CommitPreview,
  type CommitResult,
  defaultParts,
  othersOperation,
  type ShownChange,
  whyLeftOut,
} from '../../shared/model/commits.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { oneLine, plural } from '../../shared/text.ts'
import { EXIT } from './exit-status.ts'
import { inert, print, printError, remark } from './terminal.ts'
import { withClient } from './with-client.ts'

const MAX_NAMED = 20
const UNFINISHED = 'Git or one of its hooks refused or was stopped.'

interface Flags {
  message?: string
  squash?: boolean
}

export const commitCommand = (id: string, flags: Flags): Promise<number> =>
  withOwnWork(id, flags, async ({ client, sessionId, preview, choice, messageFor }) => {
    const message = await messageFor(defaultParts(preview))
    const result = await client.commitFiles({ sessionId, message, choice })
    if (result.type === 'refused') return fail(`${UNFINISHED} Nothing was committed.`)
    if (result.type === 'nothing_to_commit') {
      return fail('This session has nothing of its own to commit.')
    }
    reportCommit(result, preview)
    return EXIT.completed
  })

export const mergeCommand = (id: string, flags: Flags): Promise<number> =>
  withOwnWork(id, flags, async ({ client, sessionId, preview, choice, messageFor }) => {
    const { squash } = flags
    const { base, outcome, check } = await client.previewMerge({ sessionId, choice })
    if (outcome.type === 'blocked') return fail(outcome.reason)
    if (check) {
      const verdict = `Check “${oneLine(check.command, 100)}”: ${describeStanding(check)}.`
      remark(isProven(check) ? 'dim' : 'yellow', verdict)
    }
    const result =
      outcome.type !== 'ready'
        ? outcome
        : await client.mergeWorktree({
            sessionId,
            choice,
            squash,
            message: await messageFor(squash ? outcome.files : defaultParts(preview)),
          })
    switch (result.type) {
      case 'refused':
        return fail(`${UNFINISHED} Nothing was committed or merged.`)
      case 'conflict':
        return fail(
          `Nothing was merged, because it conflicts with ${base} in:\n${listOf(result.files)}`,
        )
      case 'nothing_to_merge':
        print(inert(`Nothing to merge: ${base} has all of this session's work.`))
        return EXIT.completed
      case 'merged':
        if (result.committed.type === 'committed') reportCommit(result.committed, preview)
        print(inert(`${squash ? 'Squashed' : 'Merged'} ${branchOf(preview)} into ${base}.`))
        for (const note of result.notes) remark('yellow', note)
        return EXIT.completed
    }
  })

async function readOwnWork(client: Client, sessionId: string, { message }: Flags) {
  const preview = await client.previewCommit({ sessionId })
  const { start, concludes } = preview
  if (concludes && !concludes.isOwn) throw new UserError(othersOperation(concludes.operation))
  const changesOf = (parts: readonly ShownChange[]) => parts.map(({ change }) => change)
  const messageFor = async (parts: readonly ShownChange[]) =>
    message ??
    (await client.writeCommitMessage({ sessionId, changes: changesOf(parts) }).catch(() => null)) ??
    undefined
  const choice = { start, changes: changesOf(defaultParts(preview)) }
  return { client, sessionId, preview, choice, messageFor }
}

type OwnWork = Awaited<ReturnType<typeof readOwnWork>>

function withOwnWork(id: string, flags: Flags, act: (work: OwnWork) => Promise<number>) {
  if (flags.message?.trim() === '') throw new UserError('The commit message is empty.')
  return withClient(async (client) => {
    const { id: sessionId } = await client.getSession({ sessionId: id })
    try {
      const work = await readOwnWork(client, sessionId, flags)
      reportLeftOut(work.preview)
      return await whileShowingHooks(client, sessionId, () => act(work))
    } catch (error) {
      const { code, message } = failureOf(error)
      if (code === 'invalid_params') throw error
      return fail(message)
    }
  })
}

/** Hooks run apart from the terminal, so Ctrl+C has to be passed on to them. */
async function whileShowingHooks(client: Client, sessionId: string, work: () => Promise<number>) {
  let isInterrupted = false
  const interrupt = () => {
    isInterrupted = true
    client.stopGit({ sessionId }).then(
      (stopped) => stopped || process.exit(EXIT.interrupted),
      (error: unknown) => {
        printError(`${failureOf(error).message} Git may still be at work.`)
        process.exit(EXIT.interrupted)
      },
    )
  }
  process.once('SIGINT', interrupt)
  client.on('engine', (event) => {
    if (event.type === 'git_output' && event.sessionId === sessionId) remark('dim', event.lines)
  })
  const status = await work()
  return isInterrupted && status !== EXIT.completed ? EXIT.interrupted : status
}

function fail(message: string): number {
  printError(message)
  return EXIT.error
}

const branchOf = ({ start }: CommitPreview) => start.branch ?? 'a detached HEAD'

function listOf(lines: readonly string[], more = 0): string {
  const rest = Math.max(0, lines.length - MAX_NAMED) + more
  const all = [
    ...lines.slice(0, MAX_NAMED),
    ...(rest > 0 ? [`and ${plural(rest, 'more file')}`] : []),
  ]
  return all.map((line) => `  ${line}`).join('\n')
}

function reportLeftOut({ files, unlisted, notes }: CommitPreview): void {
  const lines = files.flatMap((file) => {
    const reason = whyLeftOut(file)
    return reason ? `${file.own ? 'part of ' : ''}${file.path}: ${reason}` : []
  })
  if (lines.length > 0) remark('yellow', `Left out:\n${listOf(lines, unlisted)}`)
  for (const note of notes) remark('yellow', note)
}

function reportCommit(
  { commit, files, byHooks }: Extract<CommitResult, { type: 'committed' }>,
  preview: CommitPreview,
): void {
  print(
    inert(`Committed ${plural(files, 'file')} to ${branchOf(preview)} as ${commit.slice(0, 7)}.`),
  )
  if (byHooks.length > 0) remark('yellow', `A hook changed or added:\n${listOf(byHooks)}`)
}
