/** `reprise run` and `reprise resume`. */

import { UserError } from '../../shared/errors.ts'
import type { ApprovalMode } from '../../shared/model/approvals.ts'
import { textOf } from '../../shared/model/blocks.ts'
import { checkCommand, MAX_CHECK_CHARS } from '../../shared/model/checks.ts'
import { headOf } from '../../shared/model/children.ts'
import type { Effort } from '../../shared/model/models.ts'
import { type Permissions, problemWith, withRules } from '../../shared/model/rules.ts'
import { canStop, isWaiting, isWorking } from '../../shared/model/session-state.ts'
import type { Session } from '../../shared/model/session.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { plural } from '../../shared/text.ts'
import type { CommandFlags } from './advice.ts'
import { attend } from './attend.ts'
import { questionOfChild } from './children.ts'
import { currentFolder, existingFolder } from './folders.ts'
import { lastSession } from './last-session.ts'
import { modelFlags, providerNamed } from './model-flags.ts'
import { readMessage } from './prompt-input.ts'
import { absolutePath, hostName } from './target.ts'
import { hasTerminal, remark } from './terminal.ts'
import { remarkOnTrust } from './trust.ts'
import { withClient } from './with-client.ts'

export interface Flags extends CommandFlags {
  dir?: string
  model?: string
  provider?: string
  effort?: Effort
  approve?: ApprovalMode
  allow?: string[]
  deny?: string[]
  /** False for `--no-until`. */
  until?: string | false
  attach?: string[]
  worktree?: boolean
  branch?: string
  base?: string
  program?: string
}

export function runCommand(words: string[], flags: Flags & { demo?: boolean }): Promise<number> {
  return withClient(async (client, connected) => {
    await checkSetUp(client, flags)
    const { session, message } = await (flags.demo ? setUpDemo : setUpSession)(client, words, flags)
    const sessionId = session.id
    await giveTerms(client, sessionId, flags)
    return attend(client, session, { ...flags, ...connected }, () =>
      message ? client.send({ sessionId, message }) : client.resume({ sessionId }),
    )
  }, flags)
}

async function setUpSession(client: Client, words: readonly string[], flags: Flags) {
  const message = await readMessage(client, words, flags.attach)
  if (!message && flags.program === undefined) {
    throw new UserError(
      'There is no prompt: say what to do, as in reprise run "fix the failing test".',
    )
  }
  const folder = await existingFolder(client, flags.dir ?? '.')
  const host = hostName()
  if (host !== undefined && flags.dir === undefined) {
    remark('yellow', `Without --dir, this works in your home directory on ${host}: ${folder}`)
  }
  const startedFrom = currentFolder() ?? folder
  const options = {
    ...optionsOf(flags),
    ...(await modelFlags(client, flags)),
    ...(startedFrom !== folder && { startedFrom }),
  }
  const request = { folder, options }
  const session = await (flags.worktree
    ? client.createWorktreeSession({ ...request, ...worktreeOf(flags) })
    : client.createSession(request))
  if (flags.worktree) await remarkOnWorktree(client, session)
  await remarkOnTrust(client, session.workspace)
  return { session, message }
}

async function setUpDemo(client: Client, words: readonly string[], flags: Flags) {
  if (words.length > 0) {
    throw new UserError('The demo follows a script and takes no prompt: leave out one of the two.')
  }
  // It works on a throwaway copy, so with nobody to ask it goes ahead.
  const approve = flags.approve ?? (hasTerminal() ? 'ask' : 'all')
  const demo = await client.createDemoSession({ approve })
  await addConditions(client, demo.session, flags)
  return demo
}

export function resumeCommand(
  first: string | undefined,
  rest: string[],
  flags: Flags & { last?: boolean; queue?: boolean },
): Promise<number> {
  return withClient(async (client, connected) => {
    await checkSetUp(client, flags)
    const named = flags.last
      ? await lastSession(client, flags.dir)
      : await namedSession(client, first)
    const words = flags.last && first !== undefined ? [first, ...rest] : rest
    const message = await readMessage(client, words, flags.attach)
    const question = message && !flags.queue ? await questionOfChild(client, named) : null
    if (named.child && !question) {
      throw new UserError(
        `This is a sub-agent, which goes on only with its parent: reprise resume ${headOf(named.id)}`,
      )
    }
    const session = named.child ? await namedSession(client, headOf(named.id)) : named
    const isQueued = message !== null && flags.queue === true && canStop(session.state)
    if (!isQueued) await giveTerms(client, session.id, flags)
    if (!isWorking(session.state)) await applyFlags(client, session, flags)
    // A queued message must not run without the restrictions and the check that came with it.
    else if (flags.queue) await addConditions(client, session, flags)

    await remarkOnTrust(client, session.workspace)
    const sessionId = session.id
    const delivery = flags.queue ? 'after_run' : 'refuse'
    // A stored wait keeps its time, unless another model is to be tried.
    const keepsWaiting = flags.wait && isWaiting(session.state) && !flags.model && !flags.provider
    return attend(client, session, { ...flags, ...connected }, async () => {
      if (message && question) {
        const answer = { type: 'reply', text: textOf(message.content) } as const
        return client.answer({ ...question, answer })
      }
      if (!message) return keepsWaiting ? 'waiting' : client.resume({ sessionId })
      const status = await client.send({ sessionId, message, delivery })
      return status === 'repeated' && isQueued ? 'queued' : status
    })
  }, flags)
}

/** Refuses a bad rule, broken settings and an unknown provider before anything is stored. */
export async function checkSetUp(client: Client, flags: Flags): Promise<void> {
  const { provider, worktree, branch, base, allow = [], deny = [] } = flags
  const faulty = [...deny, ...allow].map(problemWith).find(Boolean)
  if (faulty) throw new UserError(`${faulty}.`)
  if (typeof flags.until === 'string' && !checkCommand.safeParse(flags.until).success) {
    throw new UserError(
      `--until needs a command of up to ${plural(MAX_CHECK_CHARS, 'character')}, as in --until "npm test".`,
    )
  }
  if (!worktree && (branch ?? base) !== undefined) {
    throw new UserError('--branch and --base are for a worktree: add --worktree.')
  }
  const { settings, problem, warnings } = await client.getSettings()
  if (problem) throw new UserError(problem)
  for (const warning of warnings) remark('yellow', warning)
  const named = providerNamed(provider, settings)
  if (named !== undefined) await client.checkProvider({ provider: named })
}

/** A command's own engine has them from its start. Give them before the flags are applied. */
export async function giveTerms(client: Client, sessionId: string, flags: Flags): Promise<void> {
  if (hostName() === undefined) return
  const { unattended = false, wait = false } = flags
  await client.setRunTerms({ sessionId, attended: hasTerminal(), unattended, wait })
}

/** The rules of the flags are added to those that the session has. */
const rulesOf = ({ allow = [], deny = [] }: Flags, before?: Permissions) =>
  allow.length + deny.length > 0 && { permissions: withRules(before, { allow, deny }) }

const untilOf = ({ until }: Flags) => until !== undefined && { until: until || null }

function optionsOf(flags: Flags, rulesBefore?: Permissions) {
  const { effort, approve, program } = flags
  return {
    ...(effort && { effort }),
    ...(approve && { approve }),
    ...rulesOf(flags, rulesBefore),
    ...untilOf(flags),
    ...(program !== undefined && {
      program: absolutePath(program),
      namedProgram: absolutePath(program),
    }),
  }
}

export async function applyFlags(client: Client, session: Session, flags: Flags): Promise<void> {
  const { id: sessionId, options: before } = session
  const { model, provider } = { ...before, ...(await modelFlags(client, flags, before)) }
  const options = optionsOf(flags, before.permissions)
  if (Object.keys(options).length > 0) await client.updateSession({ sessionId, options })
  if (flags.model || flags.provider) await client.switchModel({ sessionId, model, provider })
  if (flags.worktree) {
    await remarkOnWorktree(client, await client.moveToWorktree({ sessionId, ...worktreeOf(flags) }))
  }
}

async function addConditions(client: Client, { id, options: before }: Session, flags: Flags) {
  const options = { ...rulesOf(flags, before.permissions), ...untilOf(flags) }
  if (Object.keys(options).length > 0) await client.updateSession({ sessionId: id, options })
}

/** The run makes the checkout, by when the prompt is stored. */
const worktreeOf = ({ branch, base }: Flags) => ({ branch, base, later: true })

async function remarkOnWorktree(client: Client, { id, folder }: Session): Promise<void> {
  const { worktree } = await client.worktreeStatus({ sessionId: id })
  if (worktree) remark('dim', `Working in ${folder}, on the branch ${worktree.branch}.`)
  if (worktree && worktree.stage !== 'ready') remark('dim', 'Setting it up first.')
}

async function namedSession(client: Client, sessionId: string | undefined): Promise<Session> {
  if (sessionId === undefined) {
    throw new UserError('Which session? Give an id from `reprise list`, or --last.')
  }
  return client.getSession({ sessionId })
}
