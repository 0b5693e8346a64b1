/** Questions about a history: a session's entries, oldest first, without the rewound ones. */

import { textBlock } from '../../shared/blocks.ts'
import type { Entry, Reply, UserMessage } from '../../shared/entries.ts'
import type { Notice } from '../../shared/notices.ts'

export type History = readonly Entry[]

export const startsPrompt = (
  entry: Entry,
): entry is Entry<UserMessage> & { origin: 'person' | 'program' } =>
  entry.kind === 'user' && (entry.origin === 'person' || entry.origin === 'program')

export const isModelReply = (entry: Entry): entry is Entry<Reply> & { origin: 'model' } =>
  entry.kind === 'assistant' && entry.origin === 'model'

/** The entries after the last one that passes `test`; all of them if none does. */
export const since = (history: History, test: (entry: Entry) => boolean): History =>
  history.slice(history.findLastIndex(test) + 1)

/** What has happened since the message that started the current prompt. */
export const currentPrompt = (history: History): History => since(history, startsPrompt)

export function noticesOf<Type extends Notice['type']>(history: History, type: Type) {
  return history.flatMap((entry) =>
    entry.kind === 'notice' && entry.notice.type === type
      ? [entry.notice as Notice & { type: Type }]
      : [],
  )
}

export const nudge = (text: string): UserMessage => ({
  kind: 'user',
  origin: 'nudge',
  content: [textBlock(text)],
})
