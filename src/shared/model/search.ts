import type { SessionId, Timestamp } from './bounded.ts'
import type { OnHost } from './machines.ts'

export const MAX_SEARCH_CHARS = 500
export const MAX_SEARCH_HITS = 10_000

export interface SearchQuery {
  text: string
  workspace?: string
  /** The `next` of the page before. */
  before?: number
  limit?: number
}

export interface Snippet {
  text: string
  /** The start and the end of each match in `text`. */
  matches: [number, number][]
}

export interface SearchHit extends OnHost {
  sessionId: SessionId
  title: string
  workspace: string
  kind: 'title' | 'user' | 'assistant' | 'tool_result'
  /** Null for a title. */
  position: number | null
  at: Timestamp
  snippet: Snippet
}

/** Titles, then entries, each newest first. */
export interface SearchPage {
  hits: SearchHit[]
  next: number | null
}
