/**
 * The one function that builds every request. Whatever is stored, its result is valid, and a longer
 * history only extends it. Its fixed words reach old requests too: changing one breaks their prefix.
 */

import {
  isText,
  isToolUse,
  textBlock,
  type ToolUseBlock,
  type UserBlock,
} from '../../shared/blocks.ts'
import type { Entry, ToolResult, UserMessage } from '../../shared/entries.ts'
import { activeCompaction, type Compaction, type Cuts, cutsOf, stillSent } from './boundaries.ts'
import type { History } from './history.ts'
import type { Conversation, RequestMessage, ToolResultBlock } from './model.ts'
import { asPlainText, contentText } from './plain-text.ts'
import { isBlank } from './replies.ts'
import { isLeftOpen, splitTurns, type Turn } from './turns.ts'
import { wellFormed } from './well-formed.ts'

/** Wording such as "interrupted" makes models think that something failed, and stop. */
const CONTINUE = textBlock('[CONTINUE]')

const PLAIN_TOOL_CHARS = 8000

export function buildConversation(history: History): Conversation {
  const setup = history.findLast((entry) => entry.kind === 'setup')
  const cuts = cutsOf(history)
  const sent = stillSent(history)
  const { opening, turns } = splitTurns(
    sent.filter((entry) => entry.position > cuts.plainText),
    cuts,
  )
  const first = [
    ...summaryBlocks(activeCompaction(history), cuts),
    ...plainTextBlocks(
      sent.filter((entry) => entry.position < cuts.plainText),
      cuts,
    ),
    ...spokenBlocks(opening, cuts),
  ]
  const claimId = idClaimer()
  const { system, tools } = setup ? wellFormed(setup) : { system: '', tools: [] }
  return {
    system,
    tools,
    messages: [
      { role: 'user', content: first.length > 0 ? first : [CONTINUE] },
      ...turns.flatMap((turn) => turnMessages(turn, cuts, claimId)),
    ],
  }
}

function turnMessages(turn: Turn, cuts: Cuts, claimId: (id: string) => string): RequestMessage[] {
  const results: ToolResultBlock[] = []
  const content = turn.blocks.map((block) => {
    if (!isToolUse(block)) return wellFormed(block)
    const id = claimId(block.id)
    results.push({ type: 'tool_result', tool_use_id: id, ...resultContent(block, turn, cuts) })
    return { ...wellFormed(block), id }
  })
  const reply: RequestMessage = { role: 'assistant', content }
  if (isLeftOpen(turn)) return [reply]

  const needsSentinel = turn.reply.partial
    ? turn.messages.every(({ origin }) => origin === 'context')
    : results.length === 0 && turn.messages.length === 0
  const said = spokenBlocks(turn.messages, cuts)
  return [
    reply,
    { role: 'user', content: [...results, ...(needsSentinel ? [CONTINUE] : []), ...said] },
  ]
}

const authored = (content: readonly UserBlock[]) =>
  content.filter((block) => !isBlank(block)).map(wellFormed)

const spokenBlocks = (messages: readonly Entry<UserMessage>[], cuts: Cuts) =>
  messages.flatMap((message) => authored(cuts.evict(message.content, message.position, false)))

function resultContent(call: ToolUseBlock, turn: Turn, cuts: Cuts) {
  const result: Entry<ToolResult> | undefined = turn.results.find(
    ({ callId }) => callId === call.id,
  )
  if (!result) return { content: [textBlock('No result was recorded.')], is_error: true as const }
  const failed = result.outcome !== 'ok'
  const blocks = authored(cuts.evict(result.content, result.position, true))
  // An error may hold nothing but text.
  const allowed = failed ? blocks.filter(isText) : blocks
  const content = allowed.length > 0 ? allowed : [textBlock('(no output)')]
  return failed ? { content, is_error: true as const } : { content }
}

/** Other servers make ids that Anthropic's refuses, and repeat them from one reply to the next. */
function idClaimer(): (id: string) => string {
  const taken = new Set<string>()
  return (stored) => {
    let id = stored.replace(/[^\w-]/g, '_') || 'call'
    while (taken.has(id)) id = `${id}_${taken.size}`
    taken.add(id)
    return id
  }
}

function summaryBlocks(compaction: Compaction | undefined, cuts: Cuts): UserBlock[] {
  if (!compaction) return []
  const summary = `The earlier part of this conversation was replaced by this summary:\n\n<summary>\n${compaction.summary}\n</summary>`
  const kept = cuts.evict(compaction.kept, compaction.keepFrom - 1, false)
  const asText = compaction.position < cuts.plainText
  return authored([textBlock(summary), ...(asText ? [textBlock(contentText(kept))] : kept)])
}

function plainTextBlocks(entries: History, cuts: Cuts): UserBlock[] {
  const passages = entries
    .map((entry) =>
      entry.kind === 'tool_result'
        ? { ...entry, content: cuts.evict(entry.content, entry.position, true) }
        : entry,
    )
    .map((entry) => asPlainText(entry, PLAIN_TOOL_CHARS))
    .filter(Boolean)
  if (passages.length === 0) return []
  const intro = 'This is our conversation so far, as plain text. Go on from its end.'
  return authored([textBlock([intro, ...passages].join('\n\n'))])
}
