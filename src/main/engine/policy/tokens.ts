/** How full the context is: what the server last reported, plus an estimate of what came since. */

import { isImage, isText, isThinking, type ReplyBlock } from '../../../shared/model/blocks.ts'
import type { Forecast } from '../../../shared/model/deltas.ts'
import type { Entry } from '../../../shared/model/entries.ts'
import {
  activeCompaction,
  type History,
  isModelReply,
  startsPrompt,
} from '../../../shared/model/history.ts'
import { promptSize } from '../../../shared/model/usage.ts'
import { stillSent } from './boundaries.ts'
import type { Conversation, RequestMessage } from './model.ts'
import { buildConversation } from './transform.ts'

/** Counting UTF-8 bytes keeps the estimate fair for scripts that take a token for each character. */
export const BYTES_PER_TOKEN = 3.5
const PIXELS_PER_TOKEN = 750

export const textTokens = (text: string): number =>
  Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN)

const sum = (counts: readonly number[]) => counts.reduce((total, count) => total + count, 0)

export function blockTokens(block: RequestMessage['content'][number] | ReplyBlock): number {
  if (isText(block)) return textTokens(block.text)
  if (isThinking(block)) return textTokens(block.thinking)
  if (isImage(block)) return Math.ceil((block.width * block.height) / PIXELS_PER_TOKEN)
  if (block.type === 'tool_result' && Array.isArray(block.content)) {
    return 10 + sum(block.content.map(blockTokens))
  }
  return textTokens(JSON.stringify({ ...block, echo: undefined }))
}

export function entryTokens(entry: Entry): number {
  if (entry.kind === 'assistant') return sum(entry.blocks.map(blockTokens))
  return entry.kind === 'user' || entry.kind === 'tool_result'
    ? sum(entry.content.map(blockTokens))
    : 0
}

const toolCounts = new WeakMap<Conversation['tools'], number>()

/** A session's tools are the same list at every step, and are counted once. */
export function toolTokens(tools: Conversation['tools']): number {
  const tokens = toolCounts.get(tools) ?? textTokens(JSON.stringify(tools))
  toolCounts.set(tools, tokens)
  return tokens
}

function conversationTokens({ system, tools, messages }: Conversation): number {
  const fixed = textTokens(system) + toolTokens(tools)
  return fixed + sum(messages.map(({ content }) => sum(content.map(blockTokens))))
}

export const estimateTokens = (history: History): number =>
  conversationTokens(buildConversation(history))

export function contextTokens(history: History): number {
  const at = history.findLastIndex(
    (entry) => entry.kind === 'boundary' || (isModelReply(entry) && promptSize(entry.usage) > 0),
  )
  const last = history[at]
  // After a boundary, the last report describes a request that is no longer made.
  if (last?.kind !== 'assistant') return estimateTokens(history)
  const reply =
    last.stopReason === null ? Math.max(last.usage.output, entryTokens(last)) : last.usage.output
  return promptSize(last.usage) + reply + sum(history.slice(at + 1).map(entryTokens))
}

/** The next request to `model`, with as much of it cached as of the last that was counted. */
export function forecastOf(history: History, model: string): Forecast {
  const last = history
    .filter(isModelReply)
    .findLast((reply) => reply.model === model && promptSize(reply.usage) > 0)
  const tokens = contextTokens(history)
  const cacheRead = Math.min(tokens, last?.usage.cacheRead ?? 0)
  return {
    input: tokens - cacheRead,
    cacheRead,
    ...(last?.costUsd && { lastCostUsd: last.costUsd }),
  }
}

const MAX_SHARES_NAMED = 6

/** Each instruction file is named, since it is the file that the person has to shorten. */
function contextShares(sent: History): Record<string, number> {
  const shares = new Map<string, number>()
  for (const entry of sent) {
    if (entry.kind !== 'user' || entry.origin !== 'context') continue
    const { name, subject } = entry.source ?? {}
    const label =
      name === 'instructions'
        ? `the instructions in ${subject ?? entry.source?.label}`
        : name === 'skills'
          ? 'the list of skills'
          : 'other context'
    shares.set(label, (shares.get(label) ?? 0) + entryTokens(entry))
  }
  return Object.fromEntries(shares)
}

/** Names what takes up most of the window, largest first. */
export function describeContext(history: History): string {
  const { system, tools } = buildConversation(history)
  const compaction = activeCompaction(history)
  const tokensOf = (test: (entry: Entry) => boolean) =>
    sum(stillSent(history).filter(test).map(entryTokens))
  const shares = {
    'the system prompt': textTokens(system),
    'tool schemas': toolTokens(tools),
    ...contextShares(stillSent(history)),
    'the summary': textTokens(compaction?.summary ?? ''),
    'your latest and pinned messages': sum(compaction?.kept.map(blockTokens) ?? []),
    'your messages': tokensOf(startsPrompt),
    'automatic messages': tokensOf((entry) => entry.kind === 'user' && entry.origin === 'nudge'),
    replies: tokensOf((entry) => entry.kind === 'assistant'),
    'tool results': tokensOf((entry) => entry.kind === 'tool_result'),
  }
  return Object.entries(shares)
    .filter(([, tokens]) => tokens > 0)
    .sort(([, a], [, b]) => b - a)
    .slice(0, MAX_SHARES_NAMED)
    .map(([name, tokens]) => `${name} (about ${tokens.toLocaleString('en')})`)
    .join(', ')
}
