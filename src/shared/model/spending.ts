import type { SessionId } from './bounded.ts'
import { addUsage, NO_USAGE, promptTokens, type Usage } from './usage.ts'

export interface Spending {
  usage: Usage
  costUsd: number
  requests: number
  /** The requests among them to a model without a price, which `costUsd` leaves out. */
  unpriced: number
}

export interface SpendingRow extends Spending {
  /** The local date on which the requests were made. */
  day: string
  model: string
  workspace: string
}

export interface SpendingReport {
  rows: SpendingRow[]
  /** The costliest sessions that still exist. */
  sessions: (Spending & { sessionId: SessionId; title: string })[]
}

const NO_SPENDING: Spending = { usage: NO_USAGE, costUsd: 0, requests: 0, unpriced: 0 }

export const totalOf = (rows: readonly Spending[]): Spending =>
  rows.reduce(
    (sum, row) => ({
      usage: addUsage(sum.usage, row.usage),
      costUsd: sum.costUsd + row.costUsd,
      requests: sum.requests + row.requests,
      unpriced: sum.unpriced + row.unpriced,
    }),
    NO_SPENDING,
  )

export const allTokens = (usage: Usage): number => promptTokens(usage) + usage.output

/** `2026-03-04`, in local time. */
export function dayOf(date: Date): string {
  const pad = (part: number) => String(part).padStart(2, '0')
  return `${date.getFullYear()}-${pad(date.getMonth() + 1)}-${pad(date.getDate())}`
}
