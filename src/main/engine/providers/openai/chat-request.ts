/** A `ModelRequest` as Chat Completions takes it. */

import type { Fields } from '../../../../shared/json.ts'
import {
  isImage,
  isThinking,
  isToolUse,
  type ReplyBlock,
  textBlock,
  textOf,
  type ToolUseBlock,
  type UserBlock,
} from '../../../../shared/model/blocks.ts'
import type { ModelRequest, ToolResultBlock } from '../../policy/model.ts'
import type { ImageReader } from '../wire/images.ts'
import { maxTokensOf } from '../wire/limits.ts'
import type { Habits } from './habits.ts'
import {
  argumentsOf,
  callId,
  echoOf,
  effortFor,
  functionOf,
  imagesAfter,
  type ImageUrl,
  imageUrls,
  isResult,
  resultText,
} from './request-parts.ts'

/** For calls that another model made, where a server takes none without its reasoning. */
const FILLED_REASONING = '(not recorded)'
const FILLED_SIGNATURE = { google: { thought_signature: 'skip_thought_signature_validator' } }

export async function chatBody(request: ModelRequest, habits: Habits, readImage: ImageReader) {
  const { model, system, tools, cacheKey } = request
  const effort = effortFor(request, habits)
  const isNewName = habits.has('completionTokens') !== habits.has('otherLimitName')
  const limit = { [isNewName ? 'max_completion_tokens' : 'max_tokens']: maxTokensOf(request) }
  const takesCacheKey = habits.has('takesCacheKey') && !habits.has('noCacheKey')
  return {
    model: model.id,
    stream: true,
    ...(!habits.has('noStreamOptions') && { stream_options: { include_usage: true } }),
    ...(!habits.has('noLimit') && limit),
    ...(effort && { reasoning_effort: effort }),
    ...(takesCacheKey && { prompt_cache_key: cacheKey }),
    ...(tools.length > 0 && {
      tools: tools.map((tool) => ({ type: 'function', function: functionOf(tool) })),
    }),
    messages: [
      ...(system.trim() ? [{ role: 'system', content: system }] : []),
      ...messagesOf(request, habits, await imageUrls(request, readImage)),
    ],
  }
}

function messagesOf({ messages }: ModelRequest, habits: Habits, urlOf: ImageUrl): Fields[] {
  let callsAreText = false
  return messages.flatMap(({ role, content }): Fields[] => {
    if (role === 'user') {
      return userMessages(callsAreText ? content.flatMap(resultAsText) : content, habits, urlOf)
    }
    const reasoning = reasoningOf(content, habits)
    const isBare = !hasSignature(content) && !reasoning.reasoning_content
    callsAreText = isBare && habits.has('callsAsText')
    return [assistantMessage(callsAreText ? content.map(callAsText) : content, reasoning, habits)]
  })
}

type Said = UserBlock | ToolResultBlock

function userMessages(content: Said[], habits: Habits, urlOf: ImageUrl): Fields[] {
  const results = content.filter(isResult)
  const said = [
    ...results.flatMap(imagesAfter),
    ...content.flatMap((block) => (isResult(block) ? [] : block)),
  ]
  const answers = results.map((result) => ({
    role: 'tool',
    tool_call_id: callId(result.tool_use_id, habits),
    content: resultText(result),
  }))
  if (said.length === 0) return answers
  const needsReply = answers.length > 0 && habits.has('replyAfterResults')
  const partOf = (block: UserBlock) =>
    isImage(block) ? { type: 'image_url', image_url: { url: urlOf(block) } } : block
  return [
    ...answers,
    ...(needsReply ? [{ role: 'assistant', content: '(The results are in.)' }] : []),
    // Some servers take a list only for a model that sees.
    { role: 'user', content: said.some(isImage) ? said.map(partOf) : textOf(said, '\n\n') },
  ]
}

/** The fields that the reply's reasoning came in. `content` stands for a part of its content. */
function reasoningOf(blocks: ReplyBlock[], habits: Habits): Fields {
  if (habits.has('noReasoningText')) return {}
  const texts = new Map<string, string>()
  for (const block of blocks.filter(isThinking)) {
    const { field } = echoOf(block)
    if (typeof field === 'string') texts.set(field, (texts.get(field) ?? '') + block.thinking)
  }
  return Object.fromEntries(texts)
}

/** What came on the message itself is kept with one of its blocks. */
const onMessage = (blocks: ReplyBlock[], name: 'details' | 'messageExtra') =>
  blocks.map((block) => echoOf(block)[name]).find(Boolean)

const hasSignature = (blocks: ReplyBlock[]) =>
  blocks.map(echoOf).some((echo) => echo.extra ?? echo.messageExtra ?? echo.details)

function assistantMessage(
  blocks: ReplyBlock[],
  { content: thought, ...reasoning }: Fields,
  habits: Habits,
): Fields {
  const text = textOf(blocks, '')
  const calls = blocks.filter(isToolUse)
  const details = habits.has('noReasoningText') ? undefined : onMessage(blocks, 'details')
  const mayFill = calls.length > 0 && !hasSignature(blocks) && !habits.has('noFillings')
  const fillsReasoning =
    mayFill &&
    habits.has('fillsReasoning') &&
    !habits.has('noReasoningText') &&
    !reasoning.reasoning
  const filling = mayFill && habits.has('fillsSignatures') ? FILLED_SIGNATURE : undefined
  const callOf = (call: ToolUseBlock) => ({
    id: callId(call.id, habits),
    type: 'function',
    function: { name: call.name, arguments: argumentsOf(call) },
    extra_content: echoOf(call).extra ?? filling,
  })
  return {
    role: 'assistant',
    content: typeof thought === 'string' ? withThought(thought, text) : text || null,
    ...(fillsReasoning && { reasoning_content: FILLED_REASONING }),
    ...(details ? { reasoning_details: details } : reasoning),
    ...(calls.length > 0 && { tool_calls: calls.map(callOf) }),
    extra_content: onMessage(blocks, 'messageExtra'),
  }
}

const withThought = (thought: string, text: string) => [
  { type: 'thinking', thinking: [textBlock(thought)] },
  ...(text ? [textBlock(text)] : []),
]

const callAsText = (block: ReplyBlock) =>
  isToolUse(block) ? textBlock(`\n(called ${block.name} with ${argumentsOf(block)})`) : block

const resultAsText = (block: Said): UserBlock[] =>
  isResult(block)
    ? [textBlock(`[Result of the call]\n${resultText(block)}`), ...imagesAfter(block)]
    : [block]
