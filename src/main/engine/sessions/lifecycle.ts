/** Workspaces and sessions as things to list, make, rename and remove. */

import { randomBytes } from 'node:crypto'
import { mkdir, mkdtemp } from 'node:fs/promises'
import { basename, dirname, join } from 'node:path'
import { UserError } from '../../../shared/errors.ts'
import type { ApprovalMode } from '../../../shared/model/approvals.ts'
import { textBlock } from '../../../shared/model/blocks.ts'
import { headOf } from '../../../shared/model/children.ts'
import {
  DEMO,
  type Session,
  type SessionOptions,
  type Workspace,
} from '../../../shared/model/session.ts'
import { oneLine } from '../../../shared/text.ts'
import { statIfThere } from '../system/file-cache.ts'
import { settingsOrDefaults } from '../core/core.ts'
import { withWorkspaceSettings } from '../permissions/trust.ts'
import { eraseWords } from '../store/effect-marks.ts'
import { newSession } from '../store/new-session.ts'
import type { SessionPatch } from '../store/queries/commit.ts'
import { write } from '../store/store.ts'
import { realFolder } from '../system/folders.ts'
import { writeFile } from '../system/open-files.ts'
import { requireHead } from './children.ts'
import { stop, stopWaiting } from './commands.ts'
import { removeLocks, runsOf } from './ownership.ts'
import { whileIdle, withSession } from './recovery.ts'
import type { SessionServices } from './services.ts'

const MAX_TITLE_LENGTH = 200
const PROVISIONAL_MS = 30 * 24 * 60 * 60 * 1000

export async function addWorkspace(engine: SessionServices, folder: string): Promise<Workspace> {
  const path = realFolder(folder)
  const workspace = { path, name: basename(path) || path }
  await engine.store.addWorkspace(workspace)
  return workspace
}

/** A new session with the options that the settings give a workspace. It is not stored yet. */
export function sessionIn(
  engine: SessionServices,
  path: string,
  options?: Partial<SessionOptions>,
): Session {
  const settings = withWorkspaceSettings(engine, path, settingsOrDefaults(engine))
  return newSession(randomBytes(6).toString('hex'), path, {
    model: settings.model,
    provider: settings.provider ?? null,
    effort: settings.effort ?? null,
    approve: settings.approve,
    ...options,
  })
}

export interface SessionRequest {
  id?: string
  folder: string
  options?: Partial<SessionOptions>
  provisional?: boolean
}

export async function createSession(
  engine: SessionServices,
  { id, folder, options, provisional }: SessionRequest,
): Promise<Session> {
  checkProgram(options)
  const { path } = await addWorkspace(engine, folder)
  if (provisional) await dropStaleProvisional(engine)
  const session = {
    ...sessionIn(engine, path, options),
    ...(id && { id }),
    ...(provisional && { provisional }),
  }
  await engine.store.insertSession(session)
  engine.emit({ type: 'session', session })
  return session
}

/** They have never run, so they have no files. */
async function dropStaleProvisional(engine: SessionServices): Promise<void> {
  const isStale = ({ provisional, createdAt }: Session) =>
    provisional && Date.now() - createdAt > PROVISIONAL_MS
  for (const { id } of (await engine.store.listSessions()).filter(isStale)) {
    await engine.transaction(write.deleteSession(id))
  }
}

export type SessionEdit = Pick<SessionPatch, 'title' | 'archived' | 'pinned' | 'options'>

export async function updateSession(
  engine: SessionServices,
  id: string,
  edit: SessionEdit,
): Promise<void> {
  const title = edit.title === undefined ? undefined : oneLine(edit.title, MAX_TITLE_LENGTH)
  if (title === '') throw new UserError('A title cannot be empty: type a name for the session.')
  checkProgram(edit.options)
  const session = await engine.store.getSession(id)
  if (edit.archived !== undefined) requireHead(session, 'archived')
  if (edit.archived) await withSession(engine, id, (latest) => stopWaiting(engine, latest))
  const { options, ...own } = title ? { ...edit, title, titleSource: 'person' as const } : edit
  // A child's options are its head's, which hands them down.
  if (session.child && options) await engine.commit(headOf(id), { patch: { options } })
  await engine.commit(id, { patch: session.child ? own : { ...own, options } })
}

function checkProgram({ namedProgram }: Partial<SessionOptions> = {}): void {
  if (namedProgram === undefined || statIfThere(namedProgram)?.isFile()) return
  throw new UserError(`The prompt program ${namedProgram} is not a file: check the path.`)
}

/**
 * Stops the session, its children and their jobs, and takes them out of the store. Gives them,
 * children first. Their files are for the caller to see to.
 */
export async function removeSession(engine: SessionServices, id: string): Promise<Session[]> {
  requireHead(await engine.store.getSession(id), 'deleted')
  if (runsOf(engine.runs, id).length > 0) {
    await stop(engine, id)
    // A check in a child that is over is no work of the parent's, so that Stop leaves it.
    const children = await engine.store.descendantsOf(id)
    for (const each of children) if (each.child?.outcome) await stop(engine, each.id)
    await Promise.all(runsOf(engine.runs, id).map(({ finished }) => finished))
  }
  const removed = await whileIdle(engine, id, async (session) => {
    const all = [session, ...(await engine.store.descendantsOf(id))].reverse()
    for (const each of all) await engine.jobs.stopAll(each.id)
    await engine.transaction(...all.map((each) => write.deleteSession(each.id)))
    return all
  })
  for (const each of removed) {
    await removeLocks(engine.home, each.id)
    eraseWords(engine.home, each.id)
  }
  return removed
}

/** A session with the scripted model, in a fresh copy of its project, and the message that starts it. */
export async function createDemoSession(engine: SessionServices, approve: ApprovalMode) {
  const { DEMO_FILES, DEMO_PROMPT } = await import('../providers/demo/project.ts')
  const demos = join(engine.home, 'demos')
  await mkdir(demos, { recursive: true })
  const folder = join(await mkdtemp(join(demos, 'copy-')), 'split-bill')
  for (const [path, content] of Object.entries(DEMO_FILES)) {
    await mkdir(dirname(join(folder, path)), { recursive: true })
    await writeFile(join(folder, path), content)
  }
  const options = { provider: DEMO, model: DEMO, effort: null, approve }
  const session = await createSession(engine, { folder, options })
  return { session, message: { id: session.id, content: [textBlock(DEMO_PROMPT)] } }
}
