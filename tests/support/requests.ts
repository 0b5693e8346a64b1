/** Reading the text of a request that the stand-in recorded. */

import { blocksOf } from './stand-in/prefix.ts'

export const systemOf = ({ body }) =>
  blocksOf(body.system)
    .map(({ text }) => text)
    .join('')

/** Each text block as `role: text`. */
export const saidIn = ({ body }) =>
  body.messages.flatMap(({ role, content }) =>
    blocksOf(content).flatMap(({ type, text }) => (type === 'text' ? `${role}: ${text}` : [])),
  )

export const countIn = (request, text) => saidIn(request).join('\n').split(text).length - 1
