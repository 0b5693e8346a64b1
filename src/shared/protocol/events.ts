/** What the engine sends unasked. */

import type { SessionId } from '../model/bounded.ts'
import type { RunEnd } from '../model/session-state.ts'
import type { Session } from '../model/session.ts'
import type { FeedMessage } from '../model/transcript.ts'

/** Data that is read again when it changes, rather than followed change by change. */
export const TOPICS = [
  'workspaces',
  'settings',
  'drafts',
  'parcels',
  'typed',
  'templates',
  'files',
  'branches',
  'spending',
  'rules',
  'webhooks',
  'trust',
  'jobs',
  /** But for sign-ins, these two are about what the engine's own process is connected to. */
  'mcp',
  'editor',
] as const

export type Topic = (typeof TOPICS)[number]

export type EngineEvent =
  | { type: 'session'; session: Session }
  | { type: 'session_removed'; sessionId: SessionId }
  /** Of this engine's own runs. */
  | { type: 'run_ended'; session: Session; end: RunEnd }
  /** A run ended, in any process, while no client had its session in view. */
  | { type: 'news'; sessionId: SessionId; title: string; body: string }
  | { type: 'changed'; topic: Topic; sessionId?: SessionId }
  /** The next lines from the hooks of a commit or a push that this engine is making. */
  | { type: 'git_output'; sessionId: SessionId; lines: string }
  /** Only to the client that asked for the import. */
  | { type: 'import_progress'; file: string; percent: number }
  /** Something the person should know that belongs to no transcript, or could not be stored. */
  | { type: 'alert'; message: string; sessionId?: SessionId }

export type TerminalEvent =
  /** `replay` is what the terminal showed before this view joined. */
  { type: 'replay' | 'output'; text: string } | { type: 'exit'; code: number }

export interface Notifications {
  /** To every client. */
  engine: EngineEvent
  /** These two go to the client that asked for them. */
  feed: { subscriptionId: string; message: FeedMessage }
  terminal: { viewId: string; event: TerminalEvent }
}
