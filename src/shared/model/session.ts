import type { ApprovalMode } from './approvals.ts'
import type { UserBlock } from './blocks.ts'
import type { SessionId, Timestamp } from './bounded.ts'
import type { Child } from './children.ts'
import type { OpenElicitation } from './elicitation.ts'
import type { ImportSource } from './imports.ts'
import type { OnHost } from './machines.ts'
import type { Effort } from './models.ts'
import type { LimitName } from './notices.ts'
import type { Part } from './parts.ts'
import { isWaiting, listedState, type SessionState } from './session-state.ts'
import type { Usage } from './usage.ts'
import type { Permissions } from './rules.ts'

/** The name of the scripted provider, and of its one model. */
export const DEMO = 'demo'

export interface Workspace extends OnHost {
  /** The folder's real path, which is also its identity on its machine. */
  path: string
  name: string
}

/** The folders in one folder, for picking a workspace on a machine that shows no dialog. */
export interface FolderListing {
  /** Absolute, and otherwise as it was asked for: links are not followed. */
  path: string
  /** Sorted, hidden ones included. */
  names: string[]
  /** How many more there are. */
  omitted: number
}

export interface SessionOptions {
  model: string
  /** A name from the `providers` setting, or `DEMO`. Null is the default endpoint. */
  provider: string | null
  /** Null is the model's own default. */
  effort: Effort | null
  approve: ApprovalMode
  /** Rules for this session alone: from `--allow` and `--deny`, and from its approvals. */
  permissions?: Permissions
  /** False turns loop detection off for this session. */
  loopDetection: boolean
  /** Limits raised for this session; they win over the settings. */
  limits: Partial<Record<LimitName, number>>
  /** The model that the person picked, while a fallback stands in for it. */
  fallbackFrom: string | null
  /** The absolute path of a prompt program. */
  program: string | null
  /** The program that was named with `--program`, which needs no other consent. */
  namedProgram?: string
  /** Where `reprise run` was typed, if `--dir` named another folder. */
  startedFrom?: string
  shareEditor: boolean
  /** The check that a run has to pass. It ends once it has passed with no message queued. */
  until?: string | null
}

/** Kept up by the store with every entry, so that no count is lost in a crash. Costs include the children's. */
export interface Tally {
  turns: number
  /** The position of the message that started the current prompt; 0 before the first. */
  promptAt: number
  promptTurns: number
  /** `turns` when the last check ended. Absent before the first. */
  checkedAtTurn?: number
  usage: Usage
  costUsd: number
  /** Whether some request had no price, so that `costUsd` is too low. */
  unpriced: boolean
  runningMs: number
  /** The size of the conversation as last reported or compacted. */
  contextTokens: number
}

/** What a run is busy with. `call` is a tool call in a few words. */
export type Activity =
  /** `toBackground` is the id of a call that the person no longer wants to wait for. `asks` is its server's question. */
  | { type: 'tool'; call: string; toBackground?: string; asks?: OpenElicitation }
  | { type: 'retry_wait' | 'compaction' | 'checkpoint' | 'worktree_setup' | 'check' | 'hook' }

/** `keepFrom` names the compaction whose summary it is. */
export interface SummaryEdit {
  keepFrom: number
  summary: string
}

export interface Session extends OnHost {
  id: SessionId
  workspace: string
  /** Where the tools work: the workspace itself, or its place in the session's worktree. */
  folder: string
  /** Empty until the first message. */
  title: string
  titleSource: 'prompt' | 'model' | 'person'
  state: SessionState
  /** Null at rest, and while the model answers. */
  activity: Activity | null
  options: SessionOptions
  tally: Tally
  /** Positions of the messages that compaction keeps word for word. */
  pinned: number[]
  /** An edit of the summary that was saved during a run, until the next request takes it up. */
  summaryEdit?: SummaryEdit | null
  /** Set for a sub-agent. */
  child?: Child
  /** Set for one that began in another agent. */
  imported?: ImportSource
  /** In no list and no `engine` event. Its first message ends that. */
  provisional?: boolean
  archived: boolean
  unread: boolean
  createdAt: Timestamp
  updatedAt: Timestamp
  /** Stands in for `updatedAt` in ordering, while the clock is behind a time that it gave before. */
  orderedAt?: Timestamp
}

/** Whether it is a child whose parent has no result yet. */
export const isAwaited = ({ child }: Session): boolean => child !== undefined && !child.outcome

export const isChild = (session: Session): session is Session & { child: Child } =>
  session.child !== undefined

export const byRecency = (a: Session, b: Session): number =>
  (b.orderedAt ?? b.updatedAt) - (a.orderedAt ?? a.updatedAt)

/** Names the call that waits for an answer. Some servers give every reply's call the same id. */
export const askIdOf = ({ state, tally }: Session): string | null =>
  state.status === 'paused' && state.reason === 'approval' ? `${tally.turns}:${state.callId}` : null

/** What an MCP server is waiting for the person to answer. */
export const elicitationOf = ({ state, activity }: Session): OpenElicitation | null =>
  state.status === 'running' && activity?.type === 'tool' && activity.asks && !activity.asks.answer
    ? activity.asks
    : null

/** A message on its way in. The sender makes the id, so that sending it again is harmless. */
export interface OutgoingMessage {
  id: string
  content: UserBlock[]
  parts?: Part[]
}

/** When a message sent to a busy session is delivered. */
export type Delivery = 'after_run' | 'next_step' | 'interrupt'

export type SendStatus = 'sent' | 'queued' | 'repeated'

export interface QueuedMessage extends OutgoingMessage {
  delivery: Delivery
  /** The ids of the parts whose editors are open. Until they close, it and those behind it wait. */
  editing?: string[]
  /** Its turn came while it was being edited, so it goes as soon as that ends. */
  overdue?: boolean
}

export const isBeingEdited = ({ editing = [] }: QueuedMessage): boolean => editing.length > 0

/** A session as `list --json` and an export give it. */
export function describeSession({
  id,
  child,
  title,
  state,
  workspace,
  folder,
  options,
  tally,
  createdAt,
  updatedAt,
}: Session) {
  return {
    id,
    ...(child && { parentId: child.parentId }),
    title,
    ...listedState(state),
    ...(isWaiting(state) && { until: new Date(state.until).toISOString() }),
    workspace,
    folder,
    model: options.model,
    usage: tally.usage,
    costUsd: tally.unpriced ? null : tally.costUsd,
    createdAt: new Date(createdAt).toISOString(),
    updatedAt: new Date(updatedAt).toISOString(),
  }
}
