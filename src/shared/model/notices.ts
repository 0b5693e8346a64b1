import type { SessionId } from './bounded.ts'
import type { CheckEnd, CheckResult, CheckStart } from './checks.ts'
import type { ChildOutcome } from './children.ts'
import type { HookResult, HookStart } from './hook-runs.ts'
import type { JobEnd } from './jobs.ts'
import type { ChangeSummary } from './ledger.ts'
import type { Confinement } from './sandbox.ts'
import type { WaitCause } from './waits.ts'

export type CompactionStatus =
  | 'compressed'
  | 'not_needed'
  | 'failed_larger'
  | 'failed_empty'
  | 'failed_error'

export interface LoopEvidence {
  kind: 'calls' | 'content' | 'judgement'
  /** One sentence, for the person and the model alike. */
  description: string
  /** The calls or the passage that repeat, abridged. */
  sample: string
}

/** A `!` in the custom command `name`. */
export interface ShellRun {
  id: string
  name: string
  command: string
}

export type LimitName = 'maxTurns' | 'maxSessionTurns' | 'sessionTimeoutSecs' | 'maxSessionCostUsd'

/** A decision or a fault. The transcript shows it and `--json` prints it as it stands here. */
export type Notice =
  | { type: 'retry'; attempt: number; maxAttempts: number; delayMs: number; message: string }
  /** `until` is in ISO 8601. */
  | {
      type: 'waiting'
      cause: WaitCause
      attempt: number
      delayMs: number
      until: string
      message: string
    }
  | ({ type: 'loop_detected'; action: 'nudged' | 'paused' } & LoopEvidence)
  | { type: 'loop_check'; turn: number; confidence: number; reason: string }
  | { type: 'next_speaker'; speaker: 'model' | 'user' }
  | {
      type: 'max_session_turns' | 'limit_reached'
      limit: LimitName
      value: number
      message: string
    }
  | {
      type: 'chat_compressed'
      status: CompactionStatus
      tokensBefore: number
      tokensAfter: number
      /** Of `tokensAfter`, the recent messages that were kept. */
      tokensRecent?: number
      message?: string
    }
  /** Committed before a check runs. Without a `check` after it, that was cut off. */
  | ({ type: 'check_started' } & CheckStart)
  | ({ type: 'check' } & CheckResult)
  /** Committed before a hook runs. Without a `hook` after it, that was cut off. */
  | ({ type: 'hook_started' } & HookStart)
  | ({ type: 'hook' } & HookResult)
  | ({ type: 'shell_started'; confinement?: Confinement } & ShellRun)
  | ({ type: 'shell' } & ShellRun & CheckEnd)
  | { type: 'model_switched'; from: string; to: string; cause: 'fallback' | 'user' }
  /** What one call did to the files, and what a whole prompt did. */
  | ({ type: 'files_changed'; callId: string } & ChangeSummary)
  | ({ type: 'run_changes' } & ChangeSummary)
  | ({ type: 'job_ended'; id: number; command: string } & JobEnd)
  /** `id` is the child's, and `callId` that of the call which it carries out. */
  | { type: 'child_started'; id: SessionId; callId: string; title: string; agentType: string }
  | {
      type: 'child_ended'
      id: SessionId
      callId: string
      title: string
      reason: ChildOutcome
      costUsd: number | null
      /** Of its own worktree. */
      branch?: string
      /** Why it did not finish, unless it was stopped. */
      message?: string
    }
  /** How an MCP server's question to the person ended. */
  | {
      type: 'elicitation'
      server: string
      action: 'accept' | 'decline' | 'cancel'
      message: string
    }
  /** `hookId` is that of the hook for whose result the run paused. */
  | { type: 'warning' | 'error'; message: string; hookId?: string }
