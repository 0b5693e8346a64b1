/** Content blocks, in the Messages API's own shape so that a reply goes back exactly as it came. */

import type { StoredName } from './bounded.ts'

/** What an OpenAI-style server wants back with a block. Only that API's code reads the fields. */
export interface Echo {
  /** Holds only while the conversation before it stays as it was. */
  bound?: Record<string, unknown>
  /** Outlasts boundaries, since some servers refuse a call without it. */
  lasting?: Record<string, unknown>
}

export interface TextBlock {
  type: 'text'
  text: string
  citations?: unknown[] | null
  echo?: Echo
}

export interface ThinkingBlock {
  type: 'thinking'
  thinking: string
  signature?: string
  echo?: Echo
}

export interface ToolUseBlock {
  type: 'tool_use'
  id: string
  name: string
  input: unknown
  echo?: Echo
}

/** Redacted thinking, a server tool, or a block newer than this code. */
export interface OpaqueBlock {
  type: string
  echo?: Echo
  [field: string]: unknown
}

export type ReplyBlock = TextBlock | ThinkingBlock | ToolUseBlock | OpaqueBlock

/** An image in the file store. The provider swaps it for the bytes when it sends a request. */
export interface ImageBlock {
  type: 'image'
  file: StoredName
  mediaType: 'image/png' | 'image/jpeg' | 'image/gif' | 'image/webp'
  bytes: number
  width: number
  height: number
  /** What the user or the tool called it. */
  name: string
}

export type UserBlock = TextBlock | ImageBlock

export const textBlock = (text: string): TextBlock => ({ type: 'text', text })

export const isText = (block: { type: string }): block is TextBlock => block.type === 'text'

export const isThinking = (block: { type: string }): block is ThinkingBlock =>
  block.type === 'thinking'

export const isToolUse = (block: { type: string }): block is ToolUseBlock =>
  block.type === 'tool_use'

export const isImage = (block: { type: string }): block is ImageBlock => block.type === 'image'

export function textOf(blocks: readonly { type: string }[], separator = '\n'): string {
  return blocks
    .filter(isText)
    .map((block) => block.text)
    .join(separator)
}
