/** What a session holds that has not been sent yet. */

import { textOf } from './blocks.ts'
import type { StoredName } from './bounded.ts'
import type { UserMessage } from './entries.ts'
import type { Part } from './parts.ts'
import type { OutgoingMessage } from './session.ts'

export interface DraftPart {
  part: Part
  /** In the buffer, rather than attached to the next ordinary message. */
  buffered: boolean
  /** Only ticked parts are sent. */
  ticked: boolean
}

/** Audio whose words the person has not confirmed yet. Confirming makes it a part. */
export interface Clip {
  id: string
  /** Null while it is being recorded. */
  file: StoredName | null
  durationMs: number
  /** Null until it is transcribed or the person types the words. */
  text: string | null
  /** Why the last transcription failed, and what to do about it. */
  error: string | null
}

interface DraftContents {
  /** Grows with every change to the parts or the clips. */
  revision: number
  parts: DraftPart[]
  clips: Clip[]
}

export interface Draft {
  buffering: boolean
  text: string
  /** Null when the reader said that it has this revision of them. */
  contents: DraftContents | null
}

/** What has been typed into a field other than the message box, and neither sent nor discarded. */
export interface TypedWords {
  sessionId: string | null
  field: string
  words: string
}

/** The fields that the engine empties itself, in the commit that uses their words. */
export const FIELDS = {
  answer: (askId: string) => `answer:${askId}`,
  plan: (askId: string) => `plan:${askId}`,
  rules: (askId: string) => `rules:${askId}`,
  queued: (messageId: string, partId: string) => `queued:${messageId}:${partId}`,
}

/** Those that answering this request uses up. */
export const fieldsOfAsk = (askId: string): string[] =>
  [FIELDS.answer, FIELDS.plan, FIELDS.rules].map((field) => field(askId))

/** Whether a field holds words for the agent or for a review, rather than a name or a query. */
export const isProse = (field: string): boolean =>
  /^(answer|plan|queued|comment|message|summary):/.test(field)

/** Any outcome but `sent` and `packed` leaves every draft as it was. `unconfirmed` is about a recording. */
export type SendOutcome =
  /** `unattached` says why an `@path` went as text alone. */
  | { status: 'sent'; unattached?: string[] }
  /** The session is a host's, and the message has become a parcel. */
  | { status: 'packed' }
  | { status: 'empty' | 'unconfirmed' }
  | { status: 'too_large'; reason: string; divisible: boolean }

export interface Template {
  name: string
  partCount: number
}

export type TranscriptionProgress =
  | { stage: 'waiting' }
  | { stage: 'downloading' | 'transcribing'; fraction: number | null }

/** Takes the blank space from around typed text, but not the indentation of a pasted block. */
export function tidy(text: string): string {
  const trimmed = text.trim()
  if (!trimmed.includes('\n')) return trimmed
  const lead = text.slice(0, text.length - text.trimStart().length)
  return lead.slice(lead.lastIndexOf('\n') + 1) + trimmed
}

/** What a send takes: in the buffer the ticked parts, and otherwise the attachments. */
export function partsToSend(parts: readonly DraftPart[], buffering: boolean): Part[] {
  return parts
    .filter(({ buffered, ticked }) => (buffering ? buffered && ticked : !buffered))
    .map(({ part }) => part)
}

/** The words of a part that the person can edit. */
export const wordsOf = (part: Part): string => (part.type === 'image' ? part.caption : part.text)

export interface LiveDraft extends Draft {
  /** By clip, for those being transcribed. Unlike the rest it is not stored, and ends with the app. */
  progress: Record<string, TranscriptionProgress>
}

/** What can be completed after `@` or `/`. */
export interface Suggestion {
  value: string
  description?: string
  /** The arguments that a command takes. */
  hint?: string
}

/** A message of plain text has no parts of its own, and counts as one. */
export const partsOfQueued = ({ id, content, parts }: OutgoingMessage): Part[] =>
  parts ?? [{ id, type: 'text', text: textOf(content) }]

export const withWords = (part: Part, words: string): Part =>
  part.type === 'image' ? { ...part, caption: words } : { ...part, text: words }

/** What the person typed or dictated in a message, as one text, and the attachments that it does not name. */
export function splitForEditing({ parts, content }: UserMessage) {
  if (!parts) return { text: textOf(content, '\n\n'), attachments: [] }
  const spoken = parts.flatMap((part) =>
    part.type === 'text' || part.type === 'voice' ? part.text : [],
  )
  return {
    text: spoken.join('\n\n'),
    attachments: parts.filter(
      (part) => (part.type === 'image' || part.type === 'file') && !part.mentioned,
    ),
  }
}

/** The name after a leading slash, in lower case, and the words after it. Both are empty without one. */
export function parseSlash(text: string): { name: string; rest: string } {
  const [, name = '', rest = ''] = /^\/([^\s/]+)(?:\s+(.*))?$/s.exec(text.trim()) ?? []
  return { name: name.toLowerCase(), rest }
}

const MAX_REASONS = 3

export function describeUnattached(reasons: readonly string[]): string {
  const rest = reasons.length > MAX_REASONS ? [`And ${reasons.length - MAX_REASONS} more.`] : []
  return ['Sent, but not every path was attached.', ...reasons.slice(0, MAX_REASONS), ...rest].join(
    ' ',
  )
}
