/** Sending, steering and stopping. Each call resolves once it is stored; the run goes on by itself. */

import * as z from 'zod'
import type { CheckStatus } from '../model/checks.ts'
import { isStoredName } from '../model/parts.ts'
import type { RunEnd } from '../model/session-state.ts'
import type { OutgoingMessage, SendStatus } from '../model/session.ts'
import { base64, call, flag, id, position, text } from './call.ts'

const answer = z.discriminatedUnion('type', [
  z.object({ type: z.literal('once') }),
  z.object({ type: z.literal(['session', 'always']), rules: z.array(text).max(200).optional() }),
  z.object({ type: z.literal('deny'), reason: text, plan: text.optional() }),
  z.object({ type: z.literal('reply'), text }),
  z.object({
    type: z.literal('accept_plan'),
    plan: text,
    mode: z.enum(['ask', 'edits', 'auto', 'all']),
  }),
])

export const delivery = z.enum(['after_run', 'next_step', 'interrupt'])

export const storedFile = z.string().refine(isStoredName, 'must name a stored file')

const imageBlock = () =>
  z.object({
    type: z.literal('image'),
    file: storedFile,
    mediaType: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']),
    bytes: position,
    width: position,
    height: position,
    name: text,
  })

export const part = z.lazy(() => {
  const mentioned = z.object({ path: text, stamp: text.optional() }).optional()
  return z.discriminatedUnion('type', [
    z.object({ id, type: z.literal('text'), text }),
    z.object({ id, type: z.literal('voice'), file: storedFile, durationMs: position, text }),
    z.object({ id, type: z.literal('image'), image: imageBlock(), caption: text, mentioned }),
    z.object({
      id,
      type: z.literal('file'),
      name: text,
      text,
      file: storedFile.optional(),
      mentioned,
    }),
  ])
})

const outgoingMessage = z.lazy(() => {
  // The engine words the refusal of a text that is too long.
  const block = z.discriminatedUnion('type', [
    z.object({ type: z.literal('text'), text: z.string() }),
    imageBlock(),
  ])
  return z.object({ id, content: z.array(block), parts: z.array(part).optional() })
})

export const runCalls = {
  /** Stores the files, and gives a message that is fit to send. `input` is text that is yet to be decoded. */
  composeMessage: call({
    text: z.string().optional(),
    input: base64.optional(),
    files: z.array(z.object({ name: text, content: base64 })),
  }).returns<OutgoingMessage>(),
  /** `delivery` says what becomes of it if the session is busy. Sending an id again changes nothing. */
  send: call({
    sessionId: id,
    message: outgoingMessage,
    delivery: z.enum([...delivery.options, 'refuse']).optional(),
  }).returns<SendStatus>(),
  /** `also` names the later calls of the reply that a yes is meant for too. */
  answer: call({ sessionId: id, callId: text, answer, also: z.array(text).max(1000).optional() }),
  resume: call({ sessionId: id }),
  resumeAll: call(),
  /** Raises the limit that the session paused at, and goes on. */
  raiseLimit: call({ sessionId: id }),
  /** Ends the countdown to a retry, or a stored wait, in whichever engine is to go on. */
  retryNow: call({ sessionId: id }),
  stop: call({ sessionId: id }),

  checkStatus: call({ sessionId: id }).returns<CheckStatus>(),
  /** Runs one of the commands that `checkStatus` offers, on a session at rest. No model is asked. */
  runCheck: call({ sessionId: id, command: text }),

  /** The ids of the sessions that this engine is running, or whose children it is. */
  listRuns: call().returns<string[]>(),
  /** Waits for this engine's runs of the session and of its children, and tells how that left it. */
  waitForRun: call({ sessionId: id }).returns<RunEnd>(),
  /** Resolves once all of this engine's runs have paused. */
  interruptRuns: call({ cause: z.enum(['stop', 'quit', 'sleep']) }),

  reorderQueue: call({ sessionId: id, messageIds: z.array(id).max(1000) }),
  /** An open editor holds the message back. Saving with `editQueuedPart` closes it too. */
  setQueuedEditing: call({ sessionId: id, messageId: id, partId: id, editing: flag }),
  editQueuedPart: call({ sessionId: id, messageId: id, partId: id, words: text }),
  setQueuedDelivery: call({ sessionId: id, messageId: id, delivery }),
  removeQueued: call({ sessionId: id, messageId: id }),
  /** Puts a removed message back at this place in the queue. */
  restoreQueued: call({ sessionId: id, message: outgoingMessage, delivery, index: position }),
  sendQueuedNow: call({ sessionId: id, messageId: id }),

  switchModel: call({ sessionId: id, model: id, provider: id.nullable() }),
  /** These two act on the compaction that is in force. With `keepFrom`, any other is refused. */
  editSummary: call({ sessionId: id, summary: text, keepFrom: position.optional() }),
  undoCompaction: call({ sessionId: id }),
  continueAsPlainText: call({ sessionId: id }),
}
