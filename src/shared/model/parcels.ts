/** Messages to a session on a host. Each is stored here from Enter until the host's receipt. */

import type { Part } from './parts.ts'
import type { Delivery } from './session.ts'

/** A refusal within this time is the answer to the key, and the words return to the box by themselves. */
export const ANSWER_MS = 5000

/** A draft as it was sent. Its paths and commands mean nothing until the host reads them. */
export interface Parcel {
  /** Becomes the message's id. */
  id: string
  /** What was in the box. */
  text: string
  parts: Part[]
  buffered: boolean
  delivery?: Delivery
  askId?: string
}

/** `divisible` says that its parts might go as separate messages. */
interface Refusal {
  status: 'refused'
  reason: string
  divisible?: boolean
}

/** What became of a parcel. The first outcome is the only one, however often it is delivered. */
export type Receipt = { status: 'sent'; unattached?: string[] } | Refusal

/** `problem` is why the last try failed, if the link was not to blame. */
export type ParcelState =
  /** The host is certain not to have it. */
  | { status: 'waiting'; problem?: string }
  /** The host may have it. */
  | { status: 'underway'; problem?: string }
  | Refusal

export interface StoredParcel {
  parcel: Parcel
  sessionId: string
  state: ParcelState
  packedAt: number
}

/** A session of a host's that has its drafts in this store. */
export interface HostedDrafts {
  sessionId: string
  host: string
  /** Whether its first draft has yet to be fetched from there. */
  awaited: boolean
}

/** The stored files that a host needs for these parts. The audio of a voice note is not among them. */
export function filesOf(parts: readonly Part[]): string[] {
  const files = parts.flatMap((part) =>
    part.type === 'image' ? part.image.file : part.type === 'file' ? (part.file ?? []) : [],
  )
  return [...new Set(files)]
}

/** Its parts, with the text of the box as one of them. */
export function partsOfParcel({ id, text, parts, buffered }: Parcel): Part[] {
  const typed: Part[] = text.trim() ? [{ id, type: 'text', text }] : []
  return buffered ? [...parts, ...typed] : [...typed, ...parts]
}
