/** A session's history is an append-only list of entries. Requests and screens derive from it. */

import type { Answer } from './approvals.ts'
import type { ReplyBlock, UserBlock } from './blocks.ts'
import type { SessionId, Timestamp } from './bounded.ts'
import type { ChildOutcome } from './children.ts'
import type { Ending } from './endings.ts'
import type { JobSighting } from './jobs.ts'
import type { ApiName } from './models.ts'
import type { Notice } from './notices.ts'
import type { Part } from './parts.ts'
import type { ProgramStep } from './programs.ts'
import type { Confinement } from './sandbox.ts'
import type { TodoItem } from './tools.ts'
import type { Usage } from './usage.ts'
import type { ServerTool } from './web-search.ts'

export type Purpose =
  | 'turn'
  | 'summary'
  | 'title'
  | 'next-speaker'
  | 'loop-check'
  | 'commit-message'

export interface ToolSpec {
  name: string
  description: string
  input_schema: { type: 'object'; [keyword: string]: unknown }
}

/** The system prompt and tools from here on. Stored, so that no app update changes a request. */
export interface Setup {
  kind: 'setup'
  system: string
  tools: ToolSpec[]
  /** Those that the server runs itself. */
  serverTools?: ServerTool[]
  /** Asks the Messages API for a call's input as it is written, and not in one piece at its end. */
  eagerInput?: true
  /** Digests of the MCP tools that a provider refused, which are left out while they stay the same. */
  refusedTools?: string[]
  /** The working folder that `system` names. */
  folder: string
}

export interface UserMessage {
  kind: 'user'
  /**
   * `person` and `program` start a prompt. A `nudge` is said automatically ("Please continue.").
   * `context` is background for the model, and does not count as something said.
   */
  origin: 'person' | 'program' | 'nudge' | 'context'
  /** Exactly what the model gets. */
  content: UserBlock[]
  /** What the person put together; shown in place of `content`. */
  parts?: Part[]
  /** For context: who added it, its caption, and what that source must remember having said. */
  source?: {
    name: string
    label: string
    state?: unknown
    /** Where a source speaks of several things, such as files: which one. */
    subject?: string
  }
}

export interface Reply {
  kind: 'assistant'
  origin: 'model' | 'program'
  model: string
  /** As in the session's options; absent where no server was asked. */
  provider?: string | null
  /** Absent in older replies, which are all of the Messages API. */
  api?: ApiName
  blocks: ReplyBlock[]
  /** Indexes of the blocks that were cut off. */
  unfinished: number[]
  /** Cut short: by Stop, a crash, a fault of the stream or a token limit. */
  partial: boolean
  /** In the server's own words. Null when the stream never reached its end. */
  stopReason: string | null
  /** Read it with `endingOf`, since older replies have none. */
  ending?: Ending
  usage: Usage
  /** Null for a model without a price. */
  costUsd: number | null
  /** Stream events that this version does not know. */
  unknownEvents?: unknown[]
}

/** The person's answer to a call's question. */
interface Decision {
  kind: 'decision'
  callId: string
  answer: Answer
  /** The `digest` of the request that was answered. */
  shown?: string
}

/** Committed before a tool runs. Without a result after it, the call's outcome is unknown. */
interface ToolStarted {
  kind: 'tool_started'
  callId: string
  /** The sandbox that it runs in, if any. */
  confinement?: Confinement
  /** The session that carries it out. That goes on after a crash, so this outcome is never unknown. */
  childId?: SessionId
}

export interface ToolDetails {
  /** A unified diff of what the call changed. */
  diff?: string
  exitCode?: number
  /** Set where a secret was taken out of the result. */
  redacted?: true
  /** The checklist from here on. */
  todos?: TodoItem[]
  /** Where the whole output is, when `content` holds only its head and tail. */
  outputFile?: string
  /**
   * A file as the agent left or found it, by real path, so that a change can be told. It is `unread`
   * after an edit of a file that the agent had not read as it then was.
   */
  seen?: { path: string; stamp: string; unread?: true }
  /** What the result says beside its diff, and the person should know too. */
  notes?: string[]
  /** The background job that the call started or followed. */
  job?: JobSighting
  /** The session that carried it out, and how that ended. */
  child?: { id: SessionId; outcome: ChildOutcome }
}

export interface ToolResult {
  kind: 'tool_result'
  callId: string
  name: string
  outcome: 'ok' | 'error' | 'denied' | 'not_run' | 'unknown'
  content: UserBlock[]
  details?: ToolDetails
  durationMs?: number
}

/** A request beside the conversation, stored for its cost. */
export interface SideRequest {
  kind: 'side_request'
  purpose: Exclude<Purpose, 'turn'>
  model: string
  usage: Usage
  costUsd: number | null
}

export interface NoticeEntry {
  kind: 'notice'
  notice: Notice
}

export type BoundaryChange =
  /**
   * `summary`, then `kept` word for word, replace all messages before position `keepFrom`. The
   * first `pinnedBlocks` of `kept` are there because of pins.
   */
  | {
      type: 'compaction'
      summary: string
      kept: UserBlock[]
      keepFrom: number
      pinnedBlocks?: number
      /** Made by another agent, or by the import of its history. */
      imported?: true
    }
  /** Withdraws the compaction at `position`. */
  | { type: 'undo_compaction'; position: number }
  /** Nothing but earlier thinking is left out: after a bad signature, or for new tools or provider. */
  | { type: 'drop_thinking' }
  /** Earlier blocks other than text and tool calls are left out. */
  | { type: 'drop_opaque' }
  /** Earlier blocks lose even the echoes that outlast other boundaries. */
  | { type: 'drop_echoes' }
  /** These stored images, where they come earlier (or up to `through`), become placeholders. */
  | { type: 'drop_images'; files: string[]; through?: number }
  /** Earlier tool results keep only their head and tail, `maxChars` in all. */
  | { type: 'trim_outputs'; maxChars: number }
  /** All earlier messages go as plain text. */
  | { type: 'plain_text' }

/** The only way to change what was already sent. Thinking before it is left out for good. */
export interface Boundary {
  kind: 'boundary'
  change: BoundaryChange
  /** What the transcript says about it. */
  message: string
}

/**
 * The conversation goes on from just before position `to`. Rewinding to the position of an
 * earlier rewind undoes that one.
 */
export interface Rewind {
  kind: 'rewind'
  to: number
}

export type EntryBody =
  | Setup
  | UserMessage
  | Reply
  | Decision
  | ToolStarted
  | ToolResult
  | SideRequest
  | NoticeEntry
  | Boundary
  | Rewind
  | ProgramStep

export interface EntryPlace {
  id: string
  /** Counts from 1 in each session, without gaps. */
  position: number
  at: Timestamp
}

export type Entry<Body extends EntryBody = EntryBody> = Body & EntryPlace

/** An entry before it is stored. The store makes an id and a time where it has none. */
export type NewEntry = EntryBody & { id?: string; at?: number }

export const noticeEntry = (notice: Notice): NoticeEntry => ({ kind: 'notice', notice })

export const isFromPerson = (entry: Entry): entry is Entry<UserMessage> =>
  entry.kind === 'user' && entry.origin === 'person'
