/** A session's files: worktrees, review, rewind and fork. */

import * as z from 'zod'
import type {
  CallPlace,
  FileDiff,
  FolderStatus,
  Patch,
  Review,
  RewindPoint,
  RewindPreview,
  WorktreeStatus,
} from '../model/changes.ts'
import type { DiskUse } from '../model/disk.ts'
import type { Session } from '../model/session.ts'
import type { BaseChoices, Deletion, SessionBranch, WorkAtRisk } from '../model/worktrees.ts'
import { call, flag, id, path, position, text } from './call.ts'
import { losses, sessionOptions } from './sessions.ts'

const callPlace = z.strictObject({ callId: text, reply: position.optional() })
const scope = z.union([z.enum(['session', 'run', 'uncommitted', 'base']), callPlace])

const version = z.string().regex(/^\d{6}:[0-9a-f]{40}:\d{6}:[0-9a-f]{40}$/)
const file = z.strictObject({ path, version })
const paths = z.array(path).max(10_000)
const point = z.union([z.strictObject({ position }), callPlace, z.strictObject({ step: position })])

const choice = z.strictObject({
  scope: z.enum(['conversation', 'files', 'both']),
  version: id.optional(),
  ticked: paths.optional(),
})

const worktreeChoice = {
  branch: z.string().max(4096).optional(),
  base: z.string().max(4096).optional(),
  /** Resolves before the checkout, so that a message can be stored first. Its run waits for that. */
  later: flag.optional(),
}

export const changeCalls = {
  folderStatus: call({ sessionId: id }).returns<FolderStatus>(),
  /** The part of `folderStatus` that needs no git. */
  worktreeStatus: call({ sessionId: id }).returns<WorktreeStatus>(),
  createWorktreeSession: call({
    folder: path,
    options: sessionOptions.optional(),
    ...worktreeChoice,
  }).returns<Session>(),
  moveToWorktree: call({ sessionId: id, ...worktreeChoice }).returns<Session>(),
  listBases: call({ folder: path }).returns<BaseChoices>(),
  /** As they were last measured. It starts no git. */
  listSessionBranches: call().returns<SessionBranch[]>(),
  measureWork: call({ sessionId: id }),
  /** Where the session's missing folder is now. Git may know that of a worktree. Gives the place. */
  locateFolder: call({ sessionId: id, folder: path.optional() }).returns<string>(),
  previewDeletion: call({ sessionId: id }).returns<Deletion>(),
  /** These two are for a worktree that was kept when its last session was deleted. */
  keptWorkAtRisk: call({ path }).returns<WorkAtRisk>(),
  removeKeptWorktree: call({ path, force: flag.optional(), losing: losses }).returns<
    string | null
  >(),
  diskUse: call().returns<DiskUse>(),
  freeDisk: call({
    what: z.union([z.enum(['unused', 'outputs']), z.strictObject({ checkpointsOf: path })]),
  }),
  /** Checks a missing worktree out again, and runs its set-up script again. */
  repairWorktree: call({ sessionId: id }),
  workAtRisk: call({ sessionId: id }).returns<WorkAtRisk>(),
  /** Refused if it would lose more than `losing`, unless forced. Gives the branch, if it was kept. */
  removeWorktree: call({ sessionId: id, force: flag.optional(), losing: losses }).returns<
    string | null
  >(),

  listChanges: call({ sessionId: id, scope }).returns<Review>(),
  /** The calls whose changes were taken back, and are no longer in the files. */
  undoneCalls: call({ sessionId: id }).returns<CallPlace[]>(),
  diffOfChange: call({ sessionId: id, version }).returns<FileDiff>(),
  /** The whole file afterwards, for more context around a diff. */
  textOfChange: call({ sessionId: id, version }).returns<string>(),
  /** Without `binary`, a binary file is only said to differ. */
  patchOfChanges: call({ sessionId: id, scope, binary: flag }).returns<Patch>(),
  markSeen: call({ sessionId: id, file, seen: flag }),
  /** The hunk with this index, or else the whole file. Gives its step, for an undo. */
  revertChange: call({ sessionId: id, scope, file, hunk: position.nullable() }).returns<number>(),

  previewRewind: call({ sessionId: id, point }).returns<RewindPreview>(),
  /** Gives the point that undoes it. */
  rewind: call({ sessionId: id, point, choice }).returns<RewindPoint>(),
  editMessage: call({ sessionId: id, position, text, choice }),
  /** Without a position, the whole session. */
  fork: call({
    sessionId: id,
    position: position.optional(),
    worktree: flag,
    /** The new session's id, for a caller that must find it also if no answer comes. */
    forkId: z
      .string()
      .regex(/^[0-9a-f]{12}$/)
      .optional(),
  }).returns<Session>(),
}
