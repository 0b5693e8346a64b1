import { randomUUID } from 'node:crypto'
import { UserError } from '../../../shared/errors.ts'
import { splitForEditing } from '../../../shared/model/drafts.ts'
import {
  type Entry,
  isFromPerson,
  type NewEntry,
  type UserMessage,
} from '../../../shared/model/entries.ts'
import { extended, withoutRewound } from '../../../shared/model/history.ts'
import type { Step } from '../../../shared/model/ledger.ts'
import { abandonOpenWork } from '../../../shared/model/open-work.ts'
import type { Session } from '../../../shared/model/session.ts'
import { NO_USAGE } from '../../../shared/model/usage.ts'
import type { SessionCheckpoint } from '../store/queries/ledger.ts'
import { write, type Write } from '../store/store.ts'
import { headAsOf } from './git/history.ts'
import { commitAt, plainGit } from './git/repository.ts'
import { openLedger, readSteps } from './ledger/record.ts'
import type { ChangeServices } from './services.ts'
import { loginEnvironment, worktreeOf } from './session-checkpoints.ts'
import { messageAt, standingAfter } from './standing.ts'
import { createOrDiscard, enterWorktree, planFrom, type PlannedWorktree } from './worktrees.ts'

/**
 * A new session with the conversation through a reply and its results, or up to one of the person's
 * messages, which becomes its draft. Without a position, with all of it.
 */
export async function fork(
  engine: ChangeServices,
  sessionId: string,
  position: number | undefined,
  { worktree, forkId }: { worktree: boolean; forkId?: string },
): Promise<Session> {
  const source = await engine.store.getSession(sessionId)
  const entry = position === undefined ? null : await messageAt(engine, sessionId, position)
  const { entries: stored } = await engine.store.wholeTranscript(sessionId)
  const next = entry?.kind === 'assistant' ? stored.slice(position).find(startsSomethingNew) : entry
  const cut = next ?? { kind: 'rewind' as const, position: stored.length + 1 }
  const kept = stored.slice(0, cut.position - 1)
  const past = await engine.fileWork.run(sessionId, () => pastOf(engine, source, cut))
  const planned = worktree ? await planFork(engine, source, past, entry?.at ?? Date.now()) : null
  const place = planned && { folder: planned.folder, root: planned.worktree.path }

  return createOrDiscard(
    engine,
    { id: forkId, folder: source.workspace, options: source.options },
    async (created) => {
      const history = withoutRewound(kept)
      const abandoned = abandonOpenWork(history)
      const closed = extended(history, abandoned)
      const checkpoints = past.checkpoints
        .filter(({ position }) => position < cut.position)
        .map(({ step: _step, ...it }) => ({ ...it, folder: place?.folder ?? it.folder }))
      await engine.transaction(
        write.commit(created.id, {
          entries: [...kept.map(copyOf), ...abandoned],
          patch: {
            title: `${source.title.replace(/ \(fork\)$/, '')} (fork)`,
            titleSource: 'person',
            pinned: source.pinned.filter((pinned) => pinned < cut.position),
            ...(!planned && { folder: source.folder }),
          },
          ...standingAfter(closed),
        }),
        write.addCheckpoints(created.id, checkpoints),
        write.copySteps(
          created.id,
          past.steps.map((step) => ({ ...step, ...place })),
        ),
        ...(entry && isFromPerson(entry) ? draftFrom(created.id, entry) : []),
      )
      return planned ? enterWorktree(engine, created, planned) : engine.store.getSession(created.id)
    },
  )
}

const startsSomethingNew = ({ kind }: Entry) =>
  kind === 'user' || kind === 'assistant' || kind === 'rewind'

/** Copies keep their positions, which boundaries refer to. What they cost stays with the source. */
function copyOf({ id: _id, position: _position, at: _at, ...body }: Entry): NewEntry {
  return 'usage' in body ? { ...body, usage: NO_USAGE, costUsd: 0 } : body
}

interface Past {
  /** The last is the nearest to the fork. */
  checkpoints: SessionCheckpoint[]
  steps: Step[]
}

/** What the ledger holds of the time before an entry. Call it in the session's turn. */
async function pastOf(
  engine: ChangeServices,
  source: Session,
  cut: Pick<Entry, 'kind' | 'position'>,
): Promise<Past> {
  const isBefore = ({ position }: { position: number }) => position < cut.position
  // A message's own checkpoint shows the files as they were just before it.
  const checkpoints = (await engine.store.listCheckpoints(source.id)).filter(
    (it) => isBefore(it) || (it.position === cut.position && it.kind !== 'settled'),
  )
  // Without git or without the folder there is no ledger, and the conversation still forks.
  const steps = await openLedger(engine, source).then(readSteps, () => [])
  return { checkpoints, steps: steps.filter(isBefore) }
}

/** A fork starts at the commit of its time, with the files of its time, and keeps its source's base. */
async function planFork(
  engine: ChangeServices,
  source: Session,
  { checkpoints, steps }: Past,
  at: number,
): Promise<PlannedWorktree> {
  const { worktree, folder } = await planFrom(engine, source.folder)
  const start = checkpoints.at(-1)
  const git = plainGit(source.folder, await loginEnvironment(engine))
  const then = start?.git === undefined ? await headAsOf(git, at) : start.git?.head
  const later = steps.filter(({ id, position }) =>
    start?.step === undefined ? position > (start?.position ?? 0) : id > start.step,
  )
  const head = later.findLast(({ move }) => move)?.move?.to ?? then
  const startCommit = head && (await commitAt(git, head))
  if (!start || !startCommit) {
    throw new UserError(
      `This session has no ${start ? 'commit' : 'checkpoint'} of that time. Fork it in the same folder instead.`,
    )
  }
  if (start.git?.midway) {
    throw new UserError(
      'A merge or rebase was unfinished at that point. Fork from an earlier or a later one.',
    )
  }
  const { repository, base } = (await worktreeOf(engine, source)) ?? worktree
  const seedChanges = later.flatMap(({ changes = [] }) => changes)
  const seeds = {
    seed: start.tree,
    seedPrefix: start.prefix,
    seedChanges,
    seedFrom: worktree.repository,
  }
  return { folder, worktree: { ...worktree, repository, base, startCommit, ...seeds } }
}

function draftFrom(sessionId: string, message: UserMessage): Write[] {
  const { text, attachments } = splitForEditing(message)
  const parts = attachments.map((part) => ({ ...part, id: randomUUID() }))
  return [write.addDraftParts(sessionId, parts), write.setDraftText(sessionId, text)]
}
