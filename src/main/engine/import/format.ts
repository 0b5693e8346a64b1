/** What each agent's format has to provide, and the lenient reading of fields that they share. */

import { type Fields, recordOf, recordsIn } from '../../../shared/json.ts'
import { type ReplyBlock, type TextBlock, textBlock } from '../../../shared/model/blocks.ts'
import type { ToolDetails, ToolResult } from '../../../shared/model/entries.ts'
import type { OtherAgent } from '../../../shared/model/imports.ts'
import type { Usage } from '../../../shared/model/usage.ts'

/** An image stays base64 until it is known to be new. */
export type Content = (TextBlock | { type: 'inline_image'; base64: string })[]

/** What a line says, in no agent's own terms. */
export type Piece =
  | { type: 'prompt'; content: Content }
  /** The model was told this, but not by the person. */
  | { type: 'context'; label: string; content: Content }
  | { type: 'reply'; model: string; blocks: ReplyBlock[]; continues?: boolean; partial?: boolean }
  /** Of the latest reply, as a whole. */
  | { type: 'usage'; usage: Usage }
  | {
      type: 'result'
      callId: string
      outcome: ToolResult['outcome']
      content: Content
      details?: ToolDetails
    }
  /** It stands for all before it, or else for all before the line `keepFrom`. */
  | { type: 'summary'; text: string; keepFrom?: number | undefined; kept?: TextBlock[] }
  | { type: 'warning'; message: string }

/** Something of a known kind that has no equivalent here. It is counted. */
export const UNSUPPORTED = { type: 'unsupported' } as const

export type Reading = (Piece | typeof UNSUPPORTED)[]

export interface About {
  id?: string | undefined
  folder?: string | undefined
  /** The name that the session was given, if any. */
  title?: string | undefined
  isSubAgent?: boolean
}

/** Reads one file in two passes, since only its end says which of its lines still count. */
export interface Reader {
  /** The first pass, over every line. */
  survey(record: Fields, line: number): void
  about(): About
  /** The lines that the conversation has left behind. */
  abandoned(): ReadonlySet<number>
  /** The second pass, over all other lines. Null for a kind of line that is not known. */
  read(record: Fields): Reading | null
}

export interface Format {
  agent: OtherAgent
  /** Where the agent keeps its histories, and how many folders deep. */
  roots(env: NodeJS.ProcessEnv, user: string): string[]
  depth: number
  recognises(record: Fields): boolean
  createReader(): Reader
}

export const stringOf = (value: unknown): string => (typeof value === 'string' ? value : '')

export const countOf = (value: unknown): number =>
  Number.isSafeInteger(value) ? Math.max(0, Number(value)) : 0

/** A string, or a list of blocks as any of the agents writes them. */
export function contentOf(value: unknown): Content {
  const blocks = typeof value === 'string' ? [{ text: value }] : recordsIn(value)
  return blocks.flatMap((block: Fields): Content => {
    if (typeof block.text === 'string') return block.text.trim() ? [textBlock(block.text)] : []
    const type = stringOf(block.type)
    const base64 =
      stringOf(block.data ?? recordOf(block.source).data) ||
      stringOf(block.image_url).split(';base64,')[1]
    if (type.endsWith('image') && base64) return [{ type: 'inline_image', base64 }]
    return [textBlock(`[Not imported: ${type || 'content'}]`)]
  })
}

/** Without its signature, which was made for another prompt: it is shown, and never sent. */
export const thinkingOf = (thinking: string): ReplyBlock[] =>
  thinking.trim() ? [{ type: 'thinking', thinking }] : []

export const proseOf = (text: unknown): ReplyBlock[] =>
  stringOf(text).trim() ? [textBlock(stringOf(text))] : []

export const contextOf = (label: string, text: string): Piece => ({
  type: 'context',
  label,
  content: contentOf(text),
})

/** What stands between the first `<tag>` and its end. */
export function inside(tag: string, text: string): string | undefined {
  const start = text.indexOf(`<${tag}>`)
  const end = text.indexOf(`</${tag}>`, start)
  return start < 0 || end < 0 ? undefined : text.slice(start + tag.length + 2, end).trim()
}
