/** What Enter and the send button do. */

import { describeUnattached } from '../../../shared/model/drafts.ts'
import { askIdOf, type Delivery } from '../../../shared/model/session.ts'
import { api } from '../../ipc/api.ts'
import { useSessionList } from '../../stores/sessions.ts'
import type { DraftHandle, DraftNotice, DraftState } from './draft.ts'
import { runSlashCommand } from './slash-commands.ts'

/** How a message is to go. */
interface Sending {
  delivery?: Delivery
  askId?: string
  withoutClips?: boolean
}

/** A plain send answers the question that is on the screen at the key, and none that comes later. */
function sendingBy({ sessionId }: DraftHandle, delivery?: Delivery): Sending {
  const session = useSessionList.getState().sessions.get(sessionId)
  return delivery ? { delivery } : { askId: (session && askIdOf(session)) ?? undefined }
}

/** Adds a part while the buffer is on, and otherwise sends. */
export function enter(draft: DraftHandle): void {
  const sending = sendingBy(draft)
  submit(draft, async (text) => {
    if (!draft.store.getState().buffering) return deliver(draft, text, sending)
    if (text.trim()) {
      await api.bufferText({ sessionId: draft.sessionId, partId: crypto.randomUUID(), text })
    }
    return true
  })
}

export function send(draft: DraftHandle, delivery?: Delivery): void {
  const sending = sendingBy(draft, delivery)
  submit(draft, (text) => deliver(draft, text, sending))
}

function submit(draft: DraftHandle, use: (text: string) => Promise<boolean>): void {
  void draft.takeText(use, async (text) => {
    const outcome = await runSlashCommand(draft, text)
    if (!outcome) return null
    if (outcome === 'done') return true
    const action = { label: 'Send as a message', run: () => draft.takeText(use) }
    draft.store.setState({ notice: { tone: 'warning', message: outcome.refusal, action } })
    return false
  })
}

/** When each draft was last sent, so that the second half of a double press is not called empty. */
const sentAt = new WeakMap<DraftHandle, number>()
const DOUBLE_PRESS_MS = 1000

async function deliver(draft: DraftHandle, text: string, sending: Sending): Promise<boolean> {
  const messageId = crypto.randomUUID()
  draft.store.setState({ lastSentId: messageId })
  const outcome = await api.sendDraft({ sessionId: draft.sessionId, messageId, text, ...sending })
  const isGone = outcome.status === 'sent' || outcome.status === 'packed'
  const justSent = Date.now() - (sentAt.get(draft) ?? 0) < DOUBLE_PRESS_MS
  if (isGone) {
    sentAt.set(draft, Date.now())
    if (outcome.status === 'sent' && outcome.unattached) {
      draft.store.setState({
        notice: { tone: 'neutral', message: describeUnattached(outcome.unattached) },
      })
    }
  } else if (outcome.status === 'too_large') {
    draft.store.setState({ notice: tooLarge(draft, outcome) })
  } else if (outcome.status === 'unconfirmed') {
    draft.store.setState({ notice: unconfirmed(draft, sending) })
  } else if (!justSent || draft.store.getState().buffering) {
    draft.store.setState((state) => ({ notice: { tone: 'neutral', message: whyEmpty(state) } }))
  }
  return isGone
}

function whyEmpty({ buffering, parts, clips }: DraftState): string {
  if (clips.length > 0) return 'Nothing was sent: confirm the words of the recording first.'
  if (!buffering) return 'There is nothing to send. Type something, or attach a file.'
  return parts.length > 0
    ? 'No part is ticked, so nothing was sent.'
    : 'The buffer is empty, so nothing was sent.'
}

function unconfirmed(draft: DraftHandle, sending: Sending): DraftNotice {
  const run = () =>
    draft.takeText((text) => deliver(draft, text, { ...sending, withoutClips: true }))
  return {
    tone: 'warning',
    message: 'Nothing was sent: confirm the words of the recording first, or it stays behind.',
    action: { label: 'Send without it', run },
  }
}

export function tooLarge(
  draft: DraftHandle,
  { reason, divisible }: { reason: string; divisible?: boolean },
): DraftNotice {
  if (!divisible) return { tone: 'warning', message: `${reason} Shorten it.` }
  const run = () =>
    draft.takeText(async (text) => {
      await api.sendOneByOne({ sessionId: draft.sessionId, text })
      return true
    })
  return {
    tone: 'warning',
    message: `${reason} The parts can go as separate messages, in order.`,
    action: { label: 'One by one', run },
  }
}
