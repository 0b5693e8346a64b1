/** What a run needs to know of its folder. An ordinary run loads none of the code for git. */

import { existsSync } from 'node:fs'
import type { UserMessage } from '../../../shared/model/entries.ts'
import { entriesOf, noteForAgent, setupOf } from '../../../shared/model/history.ts'
import type { Session } from '../../../shared/model/session.ts'
import { stillSent } from '../policy/boundaries.ts'
import { errorHalt } from '../sessions/halt.ts'
import { untilAborted } from '../system/until-aborted.ts'
import { type Run, setActivity } from './run.ts'

/** Waits for the session's worktree, and finishes whatever a crash left half done. */
export async function prepareFolder(run: Run): Promise<void> {
  const { engine, session } = run
  if (session.folder !== session.workspace) {
    await requireFolder(run)
    const { whenWorktreeReady } = await import('../changes/worktree-setup.ts')
    await untilAborted(
      whenWorktreeReady(engine, session, () => setActivity(run, { type: 'worktree_setup' })),
      run.signal,
    )
  }
  if (await engine.store.pendingRestore(session.id)) {
    await requireFolder(run)
    const { finishPending } = await import('../changes/ledger/carry-out.ts')
    await untilAborted(
      engine.fileWork.run(session.id, () => finishPending(engine, session)),
      run.signal,
    )
  }
}

export const hasFolders = ({ workspace, folder }: Session): boolean =>
  existsSync(workspace) && (folder === workspace || existsSync(folder))

/** Pauses the run where its folder is gone: nothing could be done there, so nothing is paid for. */
export async function requireFolder({ engine, session }: Run): Promise<void> {
  if (hasFolders(session)) return
  const { lostFolder } = await import('../changes/locate.ts')
  const { worktreeOf } = await import('../changes/session-checkpoints.ts')
  const lost = await lostFolder(session, await worktreeOf(engine, session))
  if (!lost) return
  throw errorHalt(
    `The folder ${lost} was moved or deleted, so nothing was sent. Locate it or put it back, and resume.`,
    'folder',
  )
}

/** Tells the agent what the person did to its files. Call it when no call is waiting for its result. */
export async function deliverFileNotes(run: Run): Promise<void> {
  const { store } = run.engine
  await run.append(...folderNote(run))
  const waiting = await store.waitingNotes(run.session.id)
  const last = waiting.at(-1)
  if (!last) return
  await run.commit({ entries: waiting.map(({ note }) => note), deliveredNotes: last.id })
}

/** The system prompt never changes, so it may name a folder that a fork or a move has left. */
function folderNote({ history, session: { folder } }: Run): UserMessage[] {
  const first = setupOf(history)?.folder ?? folder
  const told = entriesOf(stillSent(history), 'user').findLast(
    ({ source }) => source?.name === 'folder',
  )
  const known = told ? told.source?.state : first
  if (known === folder) return []
  const text = `The workspace folder is now ${folder}. Work only there, and read a file again before you change it.`
  return [noteForAgent('folder', 'Working folder changed', text, folder)]
}
