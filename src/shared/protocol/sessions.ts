/** Workspaces, sessions, and reading their histories. */

import * as z from 'zod'
import { APPROVAL_MODES } from '../model/approvals.ts'
import { checkCommand } from '../model/checks.ts'
import type { Entry } from '../model/entries.ts'
import { MAX_QUERY, type Place } from '../model/find.ts'
import { EFFORTS } from '../model/models.ts'
import { MAX_SEARCH_HITS, type SearchPage } from '../model/search.ts'
import type { FolderListing, OutgoingMessage, Session, Workspace } from '../model/session.ts'
import type { SpendingReport } from '../model/spending.ts'
import { call, flag, id, path, position, text } from './call.ts'
import { permissionsSchema } from '../model/rules.ts'

export const sessionOptions = z
  .strictObject({
    model: id,
    provider: id.nullable(),
    effort: z.enum(EFFORTS).nullable(),
    approve: z.enum(APPROVAL_MODES),
    permissions: permissionsSchema,
    loopDetection: flag,
    program: path.nullable(),
    namedProgram: path,
    startedFrom: path,
    shareEditor: flag,
    until: checkCommand.nullable(),
  })
  .partial()

/** The work that the person was shown and agreed to lose, as `describeLosses` gives it. */
export const losses = z.array(text).max(10_000).optional()

export const exportFormat = z.enum(['markdown', 'json'])
export type ExportFormat = z.infer<typeof exportFormat>

export const sessionCalls = {
  listWorkspaces: call().returns<Workspace[]>(),
  /** `~` is the person's home directory, where a relative path starts too. */
  listFolders: call({ folder: path }).returns<FolderListing>(),
  /** Reads the path likewise, and follows its links, as a workspace's path has them followed. */
  resolveFolder: call({ folder: path }).returns<string>(),
  addWorkspace: call({ folder: path }).returns<Workspace>(),
  /** Deletes its sessions too. Its files are never touched. */
  removeWorkspace: call({ workspace: path }),

  /** The most recently active first, and without children. */
  listSessions: call().returns<Session[]>(),
  /** The descendants of a session, oldest first, or without one those of every session. */
  listChildren: call({ sessionId: id.optional() }).returns<Session[]>(),
  /** Takes an id as a person may have typed it. */
  getSession: call({ sessionId: text }).returns<Session>(),
  /** One that may never be used can be `provisional`. That is deleted after 30 days without a message. */
  createSession: call({
    folder: path,
    options: sessionOptions.optional(),
    provisional: flag.optional(),
  }).returns<Session>(),
  /** In a fresh copy of the demo's project. Sending `message` starts its script. */
  createDemoSession: call({ approve: z.enum(APPROVAL_MODES) }).returns<{
    session: Session
    message: OutgoingMessage
  }>(),
  updateSession: call({
    sessionId: id,
    title: z.string().trim().min(1).max(200).optional(),
    archived: flag.optional(),
    pinned: z.array(position).max(1000).optional(),
    options: sessionOptions.optional(),
  }),
  /**
   * For as long as this client is there, its engine alone goes on with the session when a rule
   * releases it. With `unattended`, a call that would ask is denied.
   */
  attendSession: call({ sessionId: id, unattended: flag }),
  /** Attends the session, and has this engine take up its waits: the stored one, and any to come. */
  attendWaits: call({ sessionId: id }),
  /**
   * For the run that this client is about to start: whether a person is there to be asked, whether
   * a call that would ask is denied, and whether an outage is waited out. They hold until the client
   * has gone and the session has come to rest. A run that is under way keeps its own. Meanwhile this
   * client's `updateSession` releases no waiting call.
   */
  setRunTerms: call({ sessionId: id, attended: flag, unattended: flag, wait: flag }),
  /** Its worktree is kept if that holds any work but `losing`. */
  deleteSession: call({ sessionId: id, losing: losses }),
  exportSession: call({ sessionId: id, format: exportFormat }).returns<string>(),
  /** The conversation that the person is looking at. It counts as read, and its ends are no news. */
  setInView: call({ sessionId: id.nullable() }),

  /** Resolves once the snapshot has been sent. The client makes the subscription's id. */
  subscribe: call({ sessionId: id, subscriptionId: id }),
  unsubscribe: call({ subscriptionId: id }),
  /** Oldest first. */
  entriesBefore: call({ sessionId: id, position, limit: z.int().min(1).max(2000) }).returns<
    Entry[]
  >(),
  findInSession: call({
    sessionId: id,
    query: z.string().max(MAX_QUERY),
    before: position,
  }).returns<Place[]>(),
  search: call({
    text,
    workspace: path.optional(),
    before: position.optional(),
    limit: z.int().min(1).max(MAX_SEARCH_HITS).optional(),
  }).returns<SearchPage>(),
  spendingSince: call({ day: z.iso.date() }).returns<SpendingReport>(),
}
