/** Noticing a server that drops a part of the prompt without a word, as Ollama does. */

import { isText, isToolUse } from '../../../shared/model/blocks.ts'
import type { Conversation, RequestMessage } from './model.ts'
import { blockTokens, textTokens, toolTokens } from './tokens.ts'

/** No server cuts to less. A smaller count is a gateway's that leaves out what was cached. */
const LEAST_CUT = 1000
/** Our estimate runs high, by up to a half for indented code. */
const FAR_BELOW = 2
/** Less will do where the count is just about a power of two, as windows are. */
const BELOW_AT_WINDOW = 1.5
const WINDOW_SLACK = 8

/** Our estimate of the prompt, if the count that the server reported is too low to be all of it. */
export function uncountedPrompt(sent: Conversation, reported: number): number | null {
  if (reported < LEAST_CUT) return null
  const fixed = textTokens(sent.system) + toolTokens(sent.tools)
  const ours = sent.messages.reduce((total, message) => total + wordsIn(message), fixed)
  const isWindow = Math.abs(2 ** Math.round(Math.log2(reported)) - reported) <= WINDOW_SLACK
  return ours > reported * (isWindow ? BELOW_AT_WINDOW : FAR_BELOW) ? ours : null
}

const counted = new WeakMap<RequestMessage, number>()

/** Without images and thinking, which each server counts in its own way. */
function wordsIn(message: RequestMessage): number {
  const tokens = counted.get(message) ?? wordsAmong(message.content)
  counted.set(message, tokens)
  return tokens
}

function wordsAmong(blocks: readonly RequestMessage['content'][number][]): number {
  return blocks.reduce((total, block) => {
    if (isText(block) || isToolUse(block)) return total + blockTokens(block)
    return block.type === 'tool_result' && Array.isArray(block.content)
      ? total + wordsAmong(block.content)
      : total
  }, 0)
}
