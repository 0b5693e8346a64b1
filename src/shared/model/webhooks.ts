import type { Timestamp } from './bounded.ts'
import type { CheckStanding } from './checks.ts'
import type { RunEnd } from './session-state.ts'
import type { Settings, WEBHOOK_EVENTS } from './settings.ts'

export type Webhook = Settings['webhooks'][number]
export type WebhookEvent = (typeof WEBHOOK_EVENTS)[number]

/** `input` includes the cached tokens. */
interface Tokens {
  input: number
  output: number
  reasoning: number
}

export interface WebhookPayload {
  timestamp: string
  eventType: WebhookEvent
  sessionId: string
  /** For a sub-agent's question. */
  parentId?: string
  sessionTitle: string
  workspace: string
  reason: RunEnd['reason']
  /** Why the session waits, and the way on. Null once it has completed. */
  detail: string | null
  messageContent: string
  /** This, `tokens` and `cost` are those of the last assistant message. */
  messageId: string | null
  tokens: Tokens
  cost: number | null
  totals: { tokens: Tokens; cost: number | null; turns: number; durationMs: number }
  /** Absent where no check has run in the session. */
  check?: {
    command: string
    outcome: CheckStanding['outcome']
    exitCode: number | null
    /** Whether it passed on exactly the files that are there now. */
    proven: boolean
    /** Null where no checkpoint tells. */
    filesChanged: number | null
    summary: string
  }
  test?: true
}

export interface DeliveryRecord {
  id: string
  /** The receiver's host alone, since the rest of its address is often a secret. */
  host: string
  eventType: WebhookEvent | 'test'
  status: 'pending' | 'delivered' | 'failed'
  attempts: number
  /** What the last attempt came to. */
  result: string
  at: Timestamp
}

/** Null for the person's own Stop, and for a wait, which needs nobody. */
export function eventOf(end: RunEnd): WebhookEvent | null {
  switch (end.reason) {
    case 'completed':
      return 'agent.completed'
    case 'approval':
      return 'agent.needs_approval'
    case 'error':
    case 'refusal':
      return 'agent.failed'
    case 'waiting':
    case 'children':
    case 'queued':
      return null
    case 'interrupted':
      return end.cause === 'stop' ? null : 'agent.paused'
    default:
      return 'agent.paused'
  }
}
