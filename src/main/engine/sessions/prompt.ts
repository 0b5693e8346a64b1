import { isImage, textOf } from '../../../shared/model/blocks.ts'
import type { NewEntry } from '../../../shared/model/entries.ts'
import type {
  OutgoingMessage,
  QueuedMessage,
  Session,
  SessionOptions,
} from '../../../shared/model/session.ts'
import { oneLine } from '../../../shared/text.ts'
import { TITLE_LENGTH } from '../policy/titles.ts'
import type { Change, SessionPatch } from '../store/queries/commit.ts'

/** What storing the person's messages does to a session. */
export function promptChange(session: Session, messages: readonly OutgoingMessage[]) {
  const entries = messages.map(({ id, content, parts }): NewEntry => ({
    kind: 'user',
    origin: 'person',
    id,
    content,
    ...(parts && { parts }),
  }))
  const patch: SessionPatch = {
    archived: false,
    ...(session.provisional && { provisional: false }),
    ...(session.title === '' &&
      messages[0] && { title: firstWords(messages[0]), titleSource: 'prompt' }),
    ...backToPickedModel(session.options),
  }
  return { entries, patch } satisfies Change
}

/** The queue, marked as held up at its first message or not at all. */
export const withOverdue = (queue: readonly QueuedMessage[], heldUp: boolean): QueuedMessage[] =>
  queue.map(({ overdue, ...message }, index) =>
    heldUp && index === 0 ? { ...message, overdue: true } : message,
  )

/** Each fresh start gives the model that the person picked another chance. */
export const backToPickedModel = ({ fallbackFrom }: SessionOptions): SessionPatch =>
  fallbackFrom === null ? {} : { options: { model: fallbackFrom, fallbackFrom: null } }

function firstWords({ content, parts = [] }: OutgoingMessage): string {
  const said = parts.map((part) =>
    part.type === 'image' ? part.caption : part.type === 'file' ? '' : part.text,
  )
  const words = said.find((text) => text.trim()) ?? textOf(content)
  return oneLine(words, TITLE_LENGTH) || (content.find(isImage)?.name ?? '')
}
