/**
 * Turns a history into an editor's updates, without I/O. A replay and a live run take the same way
 * through it: it remembers how much of the open reply it has told, and so tells each word once.
 */

import { stripVTControlCharacters } from 'node:util'
import type { ContentBlock, SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk'
import {
  type ImageBlock,
  isImage,
  isText,
  isThinking,
  isToolUse,
  type ReplyBlock,
  textOf,
} from '../../../shared/model/blocks.ts'
import { type CheckEnd, describeOutcome, nameOfCheck } from '../../../shared/model/checks.ts'
import type { Live } from '../../../shared/model/deltas.ts'
import type { Entry, Reply, ToolResult, UserMessage } from '../../../shared/model/entries.ts'
import { startsPrompt } from '../../../shared/model/history.ts'
import type { Notice } from '../../../shared/model/notices.ts'
import { isCommandPart } from '../../../shared/model/parts.ts'
import { remarkOn } from '../../../shared/model/remarks.ts'
import { callsOf } from '../../../shared/model/replies.ts'
import type { TodoItem, ToolLabels } from '../../../shared/model/tools.ts'
import {
  citationsIn,
  citedSources,
  searchIn,
  searchResultIn,
  sourceLine,
} from '../../../shared/model/web-search.ts'
import { headAndTail, oneLine, tail } from '../../../shared/text.ts'
import { changesOf, MAX_TITLE_CHARS, prose, type Row, rowOf, verbatim } from './calls.ts'

/** Each update of a running call replaces the last, so it carries only the end of the output. */
const LIVE_OUTPUT_CHARS = 4000
const MAX_RESULT_CHARS = 50_000

/** Base64 by stored name, for those of `imagesIn` that could be read. */
export type Images = ReadonlyMap<string, string>

export const imagesIn = (entry: Entry): ImageBlock[] =>
  startsPrompt(entry) || entry.kind === 'tool_result' ? entry.content.filter(isImage) : []

export function createNarrator(labels: ToolLabels, folder: () => string) {
  /** The calls without a result, by their id in the history. */
  const open = new Map<string, { row: ToolCallUpdate; shown?: string }>()
  /** `lengths` says how much of each block has been told. */
  let told = { id: '', messageId: '', lengths: [] as number[] }
  /** The message that a cut-off reply left open, for the next reply to go on with. */
  let unfinished: string | null = null

  function speak(id: string, blocks: readonly ReplyBlock[]): SessionUpdate[] {
    if (told.id !== id) told = { id, messageId: unfinished ?? id, lengths: [] }
    const { messageId, lengths } = told
    return blocks.flatMap((block, index): SessionUpdate[] => {
      const whole = isText(block) ? block.text : isThinking(block) ? block.thinking : ''
      const from = lengths[index] ?? 0
      if (whole.length <= from) return []
      lengths[index] = whole.length
      const gap = from === 0 && startsParagraph(block, blocks[index - 1]) ? '\n\n' : ''
      const sessionUpdate = isText(block) ? 'agent_message_chunk' : 'agent_thought_chunk'
      return [{ sessionUpdate, messageId, content: words(gap + whole.slice(from)) }]
    })
  }

  /** Some servers give every reply's call the same id, where an editor needs one for the session. */
  function begin({ position }: Entry, callId: string, given: Row): SessionUpdate {
    const row = { toolCallId: `${position}:${callId}`, ...given }
    open.set(callId, { row })
    return { sessionUpdate: 'tool_call', status: 'pending', ...row }
  }

  function change(callId: string, fields: Omit<ToolCallUpdate, 'toolCallId'>): SessionUpdate[] {
    const toolCallId = open.get(callId)?.row.toolCallId
    if (fields.status === 'completed' || fields.status === 'failed') open.delete(callId)
    return toolCallId ? [{ sessionUpdate: 'tool_call_update', toolCallId, ...fields }] : []
  }

  /** What a call that is under way has to show. */
  function progress(callId: string, text: string): SessionUpdate[] {
    const call = open.get(callId)
    if (!call || !text || call.shown === text) return []
    call.shown = text
    return change(callId, { content: [verbatim(text)] })
  }

  function reply(entry: Entry<Reply>): SessionUpdate[] {
    const { id, blocks, partial } = entry
    const spoken = speak(id, blocks)
    unfinished = partial && !blocks.some(isToolUse) ? told.messageId : null
    const sources = citedSources(citationsIn(blocks)).map((it) => `Source: ${sourceLine(it)}`)
    return [
      ...spoken,
      ...blocks.flatMap((block) => search(entry, block)),
      ...(sources.length > 0 ? [aside(sources.join('\n'))] : []),
      ...callsOf(entry).map((call) => begin(entry, call.id, rowOf(call, folder(), labels))),
    ]
  }

  /** One that the model's server makes by itself. */
  function search(entry: Entry, block: ReplyBlock): SessionUpdate[] {
    const [asked, found] = [searchIn(block), searchResultIn(block)]
    if (asked) {
      const title = oneLine(`Search the web ${asked.query}`, MAX_TITLE_CHARS)
      return [begin(entry, asked.id, { title, kind: 'fetch', status: 'completed' })]
    }
    if (!found) return []
    const text = 'error' in found ? found.error : found.sources.map(sourceLine).join('\n')
    const status = 'error' in found ? 'failed' : 'completed'
    return change(found.id, { status, content: [verbatim(text)] })
  }

  function result(entry: ToolResult, images: Images): SessionUpdate[] {
    const { callId, outcome, content, details = {} } = entry
    const text = headAndTail(stripVTControlCharacters(textOf(content)), MAX_RESULT_CHARS)
    const shown = details.diff
      ? [
          ...changesOf(details.diff, folder(), details.seen?.path),
          ...(details.notes ?? []).map(prose),
        ]
      : [
          details.child ? prose(text) : verbatim(text),
          ...content
            .filter(isImage)
            .map((image) => ({ type: 'content', content: picture(image, images) }) as const),
        ]
    return [
      ...change(callId, { status: outcome === 'ok' ? 'completed' : 'failed', content: shown }),
      ...(details.todos ? [planOf(details.todos)] : []),
    ]
  }

  function notice(entry: Entry, it: Notice): SessionUpdate[] {
    const started = (id: string, title: string) => [
      begin(entry, id, {
        title: oneLine(title, MAX_TITLE_CHARS),
        kind: 'execute',
        status: 'in_progress',
      }),
    ]
    const ended = (id: string, { outcome, output }: CheckEnd, verdict = '') =>
      change(id, {
        status: outcome === 'passed' ? 'completed' : 'failed',
        content: [verbatim(`${stripVTControlCharacters(output).trimEnd()}\n${verdict}`)],
      })
    switch (it.type) {
      case 'check_started':
        return started(it.id, `${nameOfCheck(it)}: ${it.command}`)
      case 'check':
        return ended(it.id, it, `The check ${describeOutcome(it)}.`)
      case 'shell_started':
        return started(it.id, `/${it.name}: ${it.command}`)
      case 'shell':
        return ended(it.id, it)
      // The rows of the calls say as much.
      case 'files_changed':
      case 'run_changes':
      case 'child_ended':
        return []
      default:
        return remark(entry)
    }
  }

  return {
    entry(entry: Entry, images: Images): SessionUpdate[] {
      if (entry.kind === 'user' && entry.origin !== 'context') unfinished = null
      if (startsPrompt(entry)) return message(entry, images)
      switch (entry.kind) {
        case 'assistant':
          return reply(entry)
        case 'tool_started':
          return change(entry.callId, { status: 'in_progress' })
        case 'tool_result':
          return result(entry, images)
        case 'notice':
          return notice(entry, entry.notice)
        default:
          return remark(entry)
      }
    },
    live: ({ reply: underWay, output }: Live): SessionUpdate[] => [
      ...(underWay
        ? speak(
            underWay.id,
            underWay.blocks.map(({ block }) => block),
          )
        : []),
      ...Object.entries(output).flatMap(([callId, text]) =>
        progress(callId, stripVTControlCharacters(tail(text, LIVE_OUTPUT_CHARS))),
      ),
    ],
    progress,
    /** The row of a call that has no result yet. */
    rowOf: (callId: string): ToolCallUpdate | undefined => open.get(callId)?.row,
  }
}

const words = (text: string): ContentBlock => ({ type: 'text', text })

/** A citation splits a sentence into blocks. */
const startsParagraph = (block: ReplyBlock, before: ReplyBlock | undefined) =>
  before !== undefined && before.type === block.type && citationsIn([before, block]).length === 0

/** Reprise's own words, set off from the model's. Editors read them as Markdown. */
export function aside(text: string): SessionUpdate {
  const literal = text.trim().replace(/[\\`*[\]<]/g, '\\$&')
  const quoted = literal.split(/\r\n?|\n/).join('  \n> ')
  return { sessionUpdate: 'agent_message_chunk', content: words(`\n\n> ${quoted}\n\n`) }
}

function remark(entry: Entry): SessionUpdate[] {
  const text = remarkOn(entry)
  return text ? [aside(text)] : []
}

function picture({ file, name, mediaType }: ImageBlock, images: Images): ContentBlock {
  const data = images.get(file)
  return data ? { type: 'image', mimeType: mediaType, data } : words(`[The image ${name} is gone]`)
}

function message({ id, parts, content }: Entry<UserMessage>, images: Images): SessionUpdate[] {
  const fromParts = parts?.flatMap((part): ContentBlock[] => {
    if (isCommandPart(part)) return []
    if (part.type === 'image') return [picture(part.image, images), words(part.caption)]
    if (part.type !== 'file') return [words(part.text)]
    const uri = `attachment:${encodeURI(part.name.toWellFormed())}`
    return [{ type: 'resource', resource: { uri, text: part.text } }]
  })
  const blocks =
    fromParts ?? content.map((it) => (isText(it) ? words(it.text) : picture(it, images)))
  return blocks
    .filter((block) => block.type !== 'text' || block.text !== '')
    .map((block, index, all) => ({
      sessionUpdate: 'user_message_chunk',
      messageId: id,
      content:
        block.type === 'text' && all[index - 1]?.type === 'text'
          ? words(`\n\n${block.text}`)
          : block,
    }))
}

const planOf = (items: readonly TodoItem[]): SessionUpdate => ({
  sessionUpdate: 'plan',
  entries: items.map(({ text, status }) => ({
    content: text,
    priority: 'medium',
    status: status === 'done' ? 'completed' : status,
  })),
})
