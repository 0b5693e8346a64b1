/** Giving a session a worktree, and taking it away. */

import { randomBytes } from 'node:crypto'
import { mkdir, realpath } from 'node:fs/promises'
import { join, resolve } from 'node:path'
import { UserError } from '../../../shared/errors.ts'
import type { Worktree } from '../../../shared/model/changes.ts'
import { isAwaited, type Session, type SessionOptions } from '../../../shared/model/session.ts'
import {
  type BaseChoices,
  describeLosses,
  type WorkAtRisk,
  type WorktreeChoice,
} from '../../../shared/model/worktrees.ts'
import { refuseChild } from '../sessions/family.ts'
import { refuseHalfImported } from '../sessions/half-imported.ts'
import { createSession, type SessionRequest } from '../sessions/lifecycle.ts'
import { stopWaiting } from '../sessions/commands.ts'
import { whileIdle } from '../sessions/recovery.ts'
import { write, type Write } from '../store/store.ts'
import { realFolder } from '../system/folders.ts'
import { deleteSession, discardWorktree, sessionsIn } from './clean-up.ts'
import { baseChoices } from './git/branches.ts'
import { commitAt, plainGit } from './git/repository.ts'
import { workAtRisk } from './git/work-at-risk.ts'
import { planWorktree, refuseIfMoved, requireRepository } from './git/worktree.ts'
import { workToMove } from './seed.ts'
import { announceFiles, type ChangeServices } from './services.ts'
import { loginEnvironment, worktreeOf } from './session-checkpoints.ts'
import { prepareWorktree } from './worktree-setup.ts'

export interface PlannedWorktree {
  worktree: Worktree
  /** Where the session will work. */
  folder: string
}

interface Choice extends WorktreeChoice {
  /** Leaves the checkout to the session's next run, or to whoever opens it. */
  later?: boolean | undefined
}

/** A worktree of the checkout that holds `source`. Throws where there can be none. */
export async function planFrom(
  engine: ChangeServices,
  source: string,
  { branch, base }: WorktreeChoice = {},
): Promise<PlannedWorktree> {
  const parent = join(engine.home, 'worktrees')
  await mkdir(parent, { recursive: true })
  const { worktree, prefix } = await planWorktree(source, {
    parent: await realpath(parent),
    name: randomBytes(4).toString('hex'),
    env: await loginEnvironment(engine),
    others: await engine.store.listWorktrees(),
    branch,
    base,
  })
  return { worktree, folder: resolve(worktree.path, prefix) }
}

export async function listBases(engine: ChangeServices, folder: string): Promise<BaseChoices> {
  const env = await loginEnvironment(engine)
  return baseChoices(plainGit((await requireRepository(folder, env)).root, env))
}

/** Resolves when the files are there. The set-up goes on, and the first run waits for it. */
export async function enterWorktree(
  engine: ChangeServices,
  session: Session,
  { worktree, folder }: PlannedWorktree,
  { later, alongside = [] }: Pick<Choice, 'later'> & { alongside?: Write[] } = {},
): Promise<Session> {
  await engine.transaction(
    write.saveWorktree(worktree),
    write.commit(session.id, { patch: { folder } }),
    ...alongside,
  )
  try {
    if (!later) await prepareWorktree(engine, { ...session, folder }, worktree).checkedOut
  } catch (error) {
    // Past its checkout, the worktree may be the only place of the session's work.
    if (!(await engine.store.worktreeAround(folder))?.fresh) throw error
    await engine.commit(session.id, { patch: { folder: session.folder } })
    await discardWorktree(engine, session.workspace, worktree).catch(() => {})
    throw error
  }
  engine.fileWork.checked.delete(session.id)
  announceFiles(engine, session.id)
  return engine.store.getSession(session.id)
}

/** A new session that `fill` completes, and that is deleted again if that fails. */
export async function createOrDiscard(
  engine: ChangeServices,
  request: SessionRequest,
  fill: (session: Session) => Promise<Session>,
): Promise<Session> {
  const session = await createSession(engine, request)
  return fill(session).catch(async (error: unknown) => {
    await deleteSession(engine, session.id)
    throw error
  })
}

export async function createWorktreeSession(
  engine: ChangeServices,
  { folder, options, ...choice }: Choice & { folder: string; options?: Partial<SessionOptions> },
): Promise<Session> {
  const planned = await planFrom(engine, realFolder(folder), choice)
  return createOrDiscard(engine, { folder, options }, (session) =>
    enterWorktree(engine, session, planned, choice),
  )
}

/** The session's own uncommitted work moves with it, and nobody else's. One that has a worktree keeps it. */
export function moveToWorktree(
  engine: ChangeServices,
  sessionId: string,
  choice: Choice = {},
): Promise<Session> {
  return whileIdle(engine, sessionId, async (session) => {
    refuseChild(session)
    refuseHalfImported(session)
    const present = await worktreeOf(engine, session)
    if (present) {
      const { branch = present.branch, base = present.base } = choice
      if (branch === present.branch && base === present.base) return session
      throw new UserError(`This session has a worktree already, on the branch ${present.branch}.`)
    }
    const { worktree, folder } = await planFrom(engine, session.folder, choice)
    const hasWork = () => engine.store.hasStepFrom(sessionId, 0)
    const head = await commitAt(plainGit(session.folder, await loginEnvironment(engine)), 'HEAD')
    // Laid over another commit, the changes could undo what that one has in the same lines.
    if (worktree.startCommit !== head && (await hasWork())) {
      throw new UserError(
        `This session has changed files on top of what is checked out, so its worktree cannot start at ${choice.base}. Leave the base as it is.`,
      )
    }
    // A job would go on writing in the folder that the session leaves.
    await engine.jobs.stopAll(sessionId)
    if (!(await hasWork())) return enterWorktree(engine, session, { worktree, folder }, choice)

    const { steps, seedChanges } = await workToMove(engine, session)
    const inherited = steps.map((step) => ({ ...step, folder, root: worktree.path }))
    const leaving = { sessionId, folder: session.folder }
    return enterWorktree(
      engine,
      session,
      { folder, worktree: { ...worktree, seedChanges, leaving } },
      { ...choice, alongside: [write.copySteps(sessionId, inherited)] },
    )
  })
}

export async function requireWorktree(engine: ChangeServices, session: Session): Promise<Worktree> {
  const worktree = await worktreeOf(engine, session)
  if (!worktree) throw new UserError('This session works in the folder itself, not in a worktree.')
  return worktree
}

export function repairWorktree(engine: ChangeServices, sessionId: string): Promise<void> {
  return whileIdle(engine, sessionId, async (session) => {
    await prepareWorktree(engine, session, await requireWorktree(engine, session), { again: true })
      .checkedOut
  })
}

export async function workAtRiskIn(engine: ChangeServices, sessionId: string): Promise<WorkAtRisk> {
  const worktree = await requireWorktree(engine, await engine.store.getSession(sessionId))
  return workAtRisk(worktree, await loginEnvironment(engine))
}

interface Consent {
  /** The work that the person was shown, and agreed to lose. */
  losing?: readonly string[] | undefined
  /** Without a look, as where git cannot tell what is there. */
  force?: boolean | undefined
}

async function requireConsent(
  engine: ChangeServices,
  worktree: Worktree,
  { force, losing = [] }: Consent,
) {
  const env = await loginEnvironment(engine)
  await refuseIfMoved(worktree, env)
  const losses = force ? [] : describeLosses(await workAtRisk(worktree, env))
  const unasked = losses.filter((loss) => !losing.includes(loss))
  if (unasked.length > 0) {
    throw new UserError(
      `This worktree holds ${unasked.join('; ')}. Save that, or agree to lose it.`,
    )
  }
}

/** The session goes on in its workspace. Gives the branch, if it was kept for its commits. */
export function removeWorktree(
  engine: ChangeServices,
  sessionId: string,
  consent: Consent,
): Promise<string | null> {
  return whileIdle(engine, sessionId, async (session) => {
    // It would go on in the person's checkout, where it was told to commit.
    if (isAwaited(session)) {
      throw new UserError('This sub-agent has not finished, and needs its worktree. Stop it first.')
    }
    const worktree = await requireWorktree(engine, session)
    const other = (await sessionsIn(engine, worktree)).find(({ id }) => id !== sessionId)
    if (other) {
      throw new UserError(
        `The session "${other.title || other.id}" works in this worktree too. Delete one of the two first.`,
      )
    }
    await requireConsent(engine, worktree, consent)
    await stopWaiting(engine, session)
    await engine.jobs.stopAll(sessionId)
    const kept = await discardWorktree(engine, session.workspace, worktree, sessionId)
    announceFiles(engine)
    return kept ? worktree.branch : null
  })
}

async function keptWorktree(engine: ChangeServices, path: string): Promise<Worktree> {
  const worktree = await engine.store.worktreeAround(path)
  if (worktree?.path === path && (await sessionsIn(engine, worktree)).length === 0) return worktree
  throw new UserError(`${path} is not a worktree that was kept without a session.`)
}

export const keptWorkAtRisk = async (engine: ChangeServices, path: string): Promise<WorkAtRisk> =>
  workAtRisk(await keptWorktree(engine, path), await loginEnvironment(engine))

/** Gives the branch, if it was kept. */
export async function removeKeptWorktree(
  engine: ChangeServices,
  path: string,
  consent: Consent,
): Promise<string | null> {
  const worktree = await keptWorktree(engine, path)
  await requireConsent(engine, worktree, consent)
  return (await discardWorktree(engine, worktree.repository, worktree)) ? worktree.branch : null
}
