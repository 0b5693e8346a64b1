/** Sends what the person has put together. Drafts leave only in the commit that stores their message. */

import { randomUUID } from 'node:crypto'
import { isDeepStrictEqual } from 'node:util'
import { UserError } from '../../../shared/errors.ts'
import {
  partsOfQueued,
  partsToSend,
  type SendOutcome,
  tidy,
  withWords,
  wordsOf,
} from '../../../shared/model/drafts.ts'
import type { Part } from '../../../shared/model/parts.ts'
import type { Delivery, OutgoingMessage, QueuedMessage } from '../../../shared/model/session.ts'
import { plural } from '../../../shared/text.ts'
import type { Core } from '../core/core.ts'
import { composeBuffer, composeMessage, whyTooLarge } from '../media/compose.ts'
import { blockTokens } from '../policy/tokens.ts'
import { chosenModel } from '../providers/access.ts'
import type { RunServices } from '../run/run.ts'
import { checkMessage, send } from '../sessions/commands.ts'
import { editQueued } from '../sessions/queue.ts'
import type { SentDrafts } from '../store/queries/draft-parts.ts'
import { attachNamed } from './custom-commands.ts'
import { expandSkill, interpretBox } from './slash-commands.ts'

export interface DraftToSend {
  /** Made by the sender, so that sending again is harmless. */
  id: string
  /** What is in the box. It goes first in an ordinary message, and last in a buffer. */
  text: string
  delivery?: Delivery
  askId?: string
  withoutClips?: boolean
}

export async function sendDraft(
  engine: RunServices,
  sessionId: string,
  { id, text, delivery, askId, withoutClips }: DraftToSend,
): Promise<SendOutcome> {
  const words = await interpretBox(engine, sessionId, text)
  if (words === null) return { status: 'sent' }
  const { buffering, stored, parts: own, hasClips } = await gather(engine, sessionId, words)
  if (own.length === 0) return { status: 'empty' }
  if (hasClips && !withoutClips) return { status: 'unconfirmed' }
  const { message, outcome } = await prepare(engine, sessionId, id, own, buffering)
  if (outcome.status === 'too_large') return outcome

  const drafts = { parts: stored, clearsText: true, endsBuffering: buffering }
  await send(engine, sessionId, message, { delivery, drafts, askId })
  return outcome
}

/** The message that these parts make with the files they name, and what sending it will come to. */
export async function prepare(
  engine: RunServices,
  sessionId: string,
  id: string,
  own: readonly Part[],
  asBuffer: boolean,
) {
  const { parts: named, problems } = await mentionedIn(engine, sessionId, own)
  const parts = [...own, ...named]
  const message = asBuffer
    ? { id, content: composeBuffer(engine.home, parts), parts }
    : ordinaryMessage(id, parts)
  const reason =
    whyTooLarge(message.content) ??
    (parts.length > 1 ? await whyOverWindow(engine, sessionId, message) : null)
  const outcome = reason
    ? { status: 'too_large' as const, reason, divisible: own.length > 1 }
    : { status: 'sent' as const, ...(problems.length > 0 && { unattached: problems }) }
  return { message, outcome }
}

const mentionedIn = (engine: RunServices, sessionId: string, parts: readonly Part[]) =>
  attachNamed(
    engine,
    sessionId,
    parts.flatMap((part) => (part.type === 'text' ? part.text : [])),
  )

/** Makes a part of the text in the box, unless that is a command. */
export async function bufferText(engine: RunServices, sessionId: string, id: string, text: string) {
  const words = await interpretBox(engine, sessionId, text)
  if (words === null) return
  await engine.store.bufferText(sessionId, { id, type: 'text', text: tidy(words) })
}

/** Each part becomes a message: the first starts a run, and the others wait in the queue. */
export async function sendOneByOne(
  engine: RunServices,
  sessionId: string,
  text: string,
): Promise<void> {
  const words = await expandSkill(engine, sessionId, text)
  await oneByOne(engine, sessionId, words, async (part, drafts) => {
    const mentioned = await mentionedIn(engine, sessionId, [part])
    const message = ordinaryMessage(part.id, [part, ...mentioned.parts])
    const reason = whyTooLarge(message.content)
    if (!reason) await send(engine, sessionId, message, { drafts })
    return reason
  })
}

/** `take` is given what each part takes out of the draft. It answers why that is too large, or null. */
export async function oneByOne(
  core: Core,
  sessionId: string,
  text: string,
  take: (part: Part, drafts: SentDrafts) => Promise<string | null>,
): Promise<void> {
  const { stored, parts } = await gather(core, sessionId, text)
  for (const part of parts) {
    const isTyped = !stored.includes(part)
    const endsBuffering = part === parts.at(-1)
    const drafts = { parts: isTyped ? [] : [part], clearsText: isTyped, endsBuffering }
    const reason = await take(part, drafts)
    if (reason) throw new UserError(`${reason} Shorten that part; it and those after it are kept.`)
  }
}

/** Changes the words of one part of a queued message, which keeps the form that it was sent in. */
export async function editQueuedPart(
  engine: RunServices,
  sessionId: string,
  id: string,
  { partId, words }: { partId: string; words: string },
): Promise<void> {
  const reworded = (message: QueuedMessage) =>
    partsOfQueued(message)
      .map((part) => (part.id === partId ? withWords(part, tidy(words)) : part))
      .filter(hasContent)
  const queued = (await engine.store.listQueue(sessionId)).find((message) => message.id === id)
  // The files follow the words that name them.
  const isText =
    queued && partsOfQueued(queued).some((it) => it.id === partId && it.type === 'text')
  const mentioned = isText && (await mentionedIn(engine, sessionId, reworded(queued))).parts

  function edit(message: QueuedMessage) {
    const before = partsOfQueued(message)
    const parts = mentioned
      ? [...reworded(message).filter((part) => !part.mentioned), ...mentioned]
      : reworded(message)
    if (parts.length === 0) {
      throw new UserError('A queued message cannot be empty; remove it instead.')
    }
    const isBuffer = message.parts && !isDeepStrictEqual(message.content, composeMessage(before))
    const content = isBuffer ? composeBuffer(engine.home, parts) : composeMessage(parts)
    return { content, ...((message.parts || parts.length > 1) && { parts }) }
  }
  return editQueued(engine, sessionId, id, edit, partId)
}

/** `parts` is what the message holds, and `stored` what it takes out of the draft. */
export async function gather({ store }: Core, sessionId: string, text: string) {
  const { buffering, contents } = await store.getDraft(sessionId, null)
  const stored = partsToSend(contents?.parts ?? [], buffering)
  const parts = inOrder(stored, text, buffering)
  return { buffering, stored, parts, hasClips: Boolean(contents?.clips.length) }
}

export function inOrder(stored: readonly Part[], text: string, asBuffer: boolean): Part[] {
  const typed: Part = { id: randomUUID(), type: 'text', text: tidy(text) }
  return (asBuffer ? [...stored, typed] : [typed, ...stored]).filter(hasContent)
}

/** Compaction keeps the newest message whole, so it cannot help one that alone overfills the window. */
async function whyOverWindow(engine: RunServices, sessionId: string, { content }: OutgoingMessage) {
  const { options } = await engine.store.getSession(sessionId)
  const size = chosenModel(engine, options).contextWindow
  return content.reduce((tokens, block) => tokens + blockTokens(block), 0) > size
    ? `This is more than the ${plural(size, 'token')} that the model can read at once.`
    : null
}

const hasContent = (part: Part) => part.type === 'image' || wordsOf(part).trim() !== ''

/** Plain text needs no parts to be shown by. */
function ordinaryMessage(id: string, parts: Part[]): OutgoingMessage {
  const isPlain = parts.every((part) => part.type === 'text') && parts.length === 1
  return { id, content: composeMessage(parts), ...(!isPlain && { parts }) }
}

/** A message that does not come from a draft. Throws if it could not be sent. */
export function messageOfWords(text: string, attached: Part[]): OutgoingMessage {
  const typed: Part[] = text.trim() ? [{ id: randomUUID(), type: 'text', text }] : []
  const message = ordinaryMessage(randomUUID(), [...typed, ...attached])
  checkMessage(message)
  return message
}
