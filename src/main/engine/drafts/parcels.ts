/**
 * A send cut in two. The machine where the person types packs the draft, and the one that has the
 * session reads its commands and paths, and stores the message together with a receipt.
 */

import { randomUUID } from 'node:crypto'
import { failureOf, UserError } from '../../../shared/errors.ts'
import { type SendOutcome, tidy } from '../../../shared/model/drafts.ts'
import { filesOf, type Parcel, type Receipt } from '../../../shared/model/parcels.ts'
import type { Part } from '../../../shared/model/parts.ts'
import type { Core } from '../core/core.ts'
import { composeBuffer, composeMessage, whyTooLarge } from '../media/compose.ts'
import { missingFiles } from '../media/files.ts'
import { withPathIn } from '../media/pdf-note.ts'
import type { RunServices } from '../run/run.ts'
import { send } from '../sessions/commands.ts'
import type { SentDrafts } from '../store/queries/draft-parts.ts'
import { type DraftToSend, gather, inOrder, oneByOne, prepare } from './send-draft.ts'
import { BOX_ALONE, expandSkill, interpretBox, isBuiltInCommand } from './slash-commands.ts'

/** Refuses at once what no host would take. */
export async function packDraft(
  core: Core,
  sessionId: string,
  { withoutClips, ...draft }: DraftToSend,
): Promise<SendOutcome> {
  const { home, store } = core
  if (isBuiltInCommand(draft.text)) {
    await store.packParcel(sessionId, { ...draft, parts: [], buffered: false }, BOX_ALONE)
    return { status: 'packed' }
  }
  const { buffering, stored, parts, hasClips } = await gather(core, sessionId, draft.text)
  if (parts.length === 0) return { status: 'empty' }
  if (hasClips && !withoutClips) return { status: 'unconfirmed' }
  const reason = whyTooLarge(buffering ? composeBuffer(home, parts) : composeMessage(parts))
  if (reason) return { status: 'too_large', reason, divisible: parts.length > 1 }

  const taken = { parts: stored, clearsText: true, endsBuffering: buffering }
  await store.packParcel(sessionId, { ...draft, parts: stored, buffered: buffering }, taken)
  return { status: 'packed' }
}

/** Makes a part of the text in the box, unless that is a command. A skill is spelt out on arrival. */
export async function bufferOrPack(core: Core, sessionId: string, id: string, text: string) {
  if (isBuiltInCommand(text)) await packDraft(core, sessionId, { id, text })
  else await core.store.bufferText(sessionId, { id, type: 'text', text: tidy(text) })
}

export function packOneByOne(core: Core, sessionId: string, text: string): Promise<void> {
  return oneByOne(core, sessionId, text, async (part, taken) => {
    // Not the part's id: one that was refused and taken back would meet its old receipt.
    const parcel = { id: randomUUID(), text: '', parts: [part], buffered: false }
    const reason = whyTooLarge(composeMessage([part]))
    if (!reason) await core.store.packParcel(sessionId, parcel, taken)
    return reason
  })
}

/**
 * A refusal is stored too, so that a copy which was held up on a dying link cannot be taken after
 * the person has been told that it was not. A full disk is no refusal: this then fails, and the
 * parcel comes again.
 */
export async function receiveParcel(
  engine: RunServices,
  sessionId: string,
  parcel: Parcel,
): Promise<Receipt> {
  const earlier = await engine.store.getReceipt(sessionId, parcel.id)
  if (earlier) return earlier
  const outcome = await sendParcel(engine, sessionId, parcel).catch((error: unknown): Receipt => {
    const { code, message } = failureOf(error)
    if (code === 'storage') throw error
    return { status: 'refused', reason: message }
  })
  return engine.store.closeReceipt(sessionId, parcel.id, outcome)
}

async function sendParcel(
  engine: RunServices,
  sessionId: string,
  { id, text, parts, buffered, delivery, askId }: Parcel,
): Promise<Receipt> {
  const storing = (receipt: Receipt): SentDrafts => ({
    parts: [],
    clearsText: false,
    endsBuffering: false,
    parcel: { id, receipt },
  })
  const words = await interpretBox(engine, sessionId, text, storing({ status: 'sent' }))
  if (words === null) return { status: 'sent' }
  if ((await missingFiles(engine.home, filesOf(parts))).length > 0) {
    throw new UserError('A file of this message is missing: remove it, and attach it again.')
  }

  const arrived: Part[] = []
  for (const part of parts) {
    if (part.type !== 'text') arrived.push(withPathIn(engine.home, part))
    else arrived.push({ ...part, text: await expandSkill(engine, sessionId, part.text) })
  }
  const own = inOrder(arrived, words, buffered)
  const { message, outcome } = await prepare(engine, sessionId, id, own, buffered)
  if (outcome.status === 'too_large') return { ...outcome, status: 'refused' }
  await send(engine, sessionId, message, { delivery, askId, drafts: storing(outcome) })
  return outcome
}
