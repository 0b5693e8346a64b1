/** What the requests of both APIs are made of. */

import { hash } from 'node:crypto'
import { type Fields, recordOf } from '../../../../shared/json.ts'
import {
  type ImageBlock,
  isImage,
  type ReplyBlock,
  textOf,
  type ToolUseBlock,
} from '../../../../shared/model/blocks.ts'
import type { ToolSpec } from '../../../../shared/model/entries.ts'
import type { Effort } from '../../../../shared/model/models.ts'
import { isTurn, type ModelRequest, type ToolResultBlock } from '../../policy/model.ts'
import { withoutLargeBounds } from '../../policy/schema-bounds.ts'
import { stringOr } from '../wire/fields.ts'
import { type ImageReader, wireImage } from '../wire/images.ts'
import { effortOf } from '../wire/limits.ts'
import type { Habits } from './habits.ts'

const MAX_CALL_ID = 40

export function functionOf(tool: ToolSpec) {
  const { name, description, input_schema: schema } = withoutLargeBounds(tool)
  // OpenAI refuses an object's schema without `properties`.
  return { name, description, parameters: { ...schema, properties: schema.properties ?? {} } }
}

export function echoOf(block: ReplyBlock): Fields {
  const { lasting, bound } = recordOf(block.echo)
  return { ...recordOf(lasting), ...recordOf(bound) }
}

export const argumentsOf = (call: ToolUseBlock): string =>
  stringOr(echoOf(call).arguments, '') || JSON.stringify(call.input)

export function callId(id: string, habits: Habits): string {
  if (habits.has('shortCallIds')) return /^[a-z\d]{9}$/i.test(id) ? id : digest(id, 9)
  return id.length > MAX_CALL_ID ? digest(id, MAX_CALL_ID) : id
}

const digest = (text: string, length: number) => hash('sha256', text).slice(0, length)

export const isResult = (block: { type: string }): block is ToolResultBlock =>
  block.type === 'tool_result'

/** Neither API has a flag for a call that failed. */
export const resultText = ({ content, is_error: failed }: ToolResultBlock): string =>
  `${failed ? 'Error: ' : ''}${textOf(content) || '(an image)'}`

/** Gives the `data:` address of each image in a request. */
export async function imageUrls({ messages }: ModelRequest, readImage: ImageReader) {
  const urls = new Map<string, string>()
  for (const [message, { role, content }] of messages.entries()) {
    if (role !== 'user') continue
    for (const [block, outer] of content.entries()) {
      for (const image of (isResult(outer) ? outer.content : [outer]).filter(isImage)) {
        const { source } = await wireImage(image, readImage, { message, block })
        urls.set(image.file, `data:${source.media_type};base64,${source.data}`)
      }
    }
  }
  return ({ file }: ImageBlock) => urls.get(file) ?? ''
}

export type ImageUrl = Awaited<ReturnType<typeof imageUrls>>

/** The images of a result, for a user's message where the result itself can hold none. */
export function imagesAfter(result: ToolResultBlock) {
  const images = result.content.filter(isImage)
  return images.flatMap((image) => [
    { type: 'text' as const, text: `This image is from a tool's result: ${image.name}` },
    image,
  ])
}

/** A person's choice is always tried. Ours, for a side request, only on a model known to reason. */
export function effortFor(request: ModelRequest, habits: Habits): Effort | undefined {
  const takesOurs = request.model.thinking !== 'none' && !habits.has('noSideEffort')
  if (isTurn(request) ? habits.has('noEffort') : !takesOurs) return undefined
  const effort = effortOf(request)
  const isAboveHigh = effort === 'xhigh' || effort === 'max'
  return isAboveHigh && habits.has('effortUpToHigh') ? 'high' : effort
}
