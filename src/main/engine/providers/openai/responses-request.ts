/** A `ModelRequest` as the Responses API takes it. Nothing is left with the server between requests. */

import { type Fields, isRecord } from '../../../../shared/json.ts'
import {
  isImage,
  isText,
  isThinking,
  isToolUse,
  type ReplyBlock,
  type UserBlock,
} from '../../../../shared/model/blocks.ts'
import { isTurn, type ModelRequest, type ToolResultBlock } from '../../policy/model.ts'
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

const LEAST_OUTPUT_TOKENS = 16

export async function responsesBody(request: ModelRequest, habits: Habits, readImage: ImageReader) {
  const { model, system, tools, cacheKey } = request
  const urlOf = await imageUrls(request, readImage)
  const limit = Math.max(LEAST_OUTPUT_TOKENS, maxTokensOf(request))
  return {
    model: model.id,
    stream: true,
    ...(!habits.has('noStore') && { store: false }),
    ...(!habits.has('noInclude') && { include: ['reasoning.encrypted_content'] }),
    ...(!habits.has('noCacheKey') && { prompt_cache_key: cacheKey }),
    ...(!habits.has('noLimit') && { max_output_tokens: limit }),
    reasoning: reasoningOf(request, habits),
    ...(system.trim() && { instructions: system }),
    ...(tools.length > 0 && {
      // Strict is the default here, and would make every optional field required.
      tools: tools.map((tool) => ({ type: 'function', ...functionOf(tool), strict: false })),
    }),
    input: request.messages.flatMap(({ role, content }) =>
      role === 'user' ? userItems(content, habits, urlOf) : replyItems(content, habits),
    ),
  }
}

function reasoningOf(request: ModelRequest, habits: Habits) {
  const effort = effortFor(request, habits)
  const reasons = !habits.has('noEffort') && (effort || request.model.thinking !== 'none')
  const isShown = reasons && isTurn(request) && !habits.has('noSummary')
  return effort || isShown ? { effort, ...(isShown && { summary: 'auto' }) } : undefined
}

function userItems(
  content: (UserBlock | ToolResultBlock)[],
  habits: Habits,
  urlOf: ImageUrl,
): Fields[] {
  const partOf = (block: UserBlock) =>
    isImage(block)
      ? { type: 'input_image', image_url: urlOf(block), detail: 'auto' }
      : { type: 'input_text', text: block.text }
  const results = content.filter(isResult)
  const movesImages = habits.has('imagesAfterResults')
  const outputs = results.map((result) => ({
    type: 'function_call_output',
    call_id: callId(result.tool_use_id, habits),
    output:
      result.content.some(isImage) && !movesImages
        ? result.content.map(partOf)
        : resultText(result),
  }))
  const said = [
    ...(movesImages ? results.flatMap(imagesAfter) : []),
    ...content.flatMap((block) => (isResult(block) ? [] : block)),
  ]
  const message = { type: 'message', role: 'user', content: said.map(partOf) }
  return said.length > 0 ? [...outputs, message] : outputs
}

/** An item's id ties it to the reasoning before it, and is refused without that. */
function replyItems(blocks: ReplyBlock[], habits: Habits): Fields[] {
  let followsReasoning = false
  return blocks.flatMap((block): Fields[] => {
    const echo = echoOf(block)
    if (isThinking(block) && isRecord(echo.item)) {
      followsReasoning = true
      return [echo.item]
    }
    const id = followsReasoning ? echo.id : undefined
    if (isText(block)) {
      const content = [{ type: 'output_text', text: block.text, annotations: [] }]
      return [{ type: 'message', id, role: 'assistant', phase: echo.phase, content }]
    }
    if (!isToolUse(block)) return []
    const call = { call_id: callId(block.id, habits), name: block.name }
    return [{ type: 'function_call', id, ...call, arguments: argumentsOf(block) }]
  })
}
