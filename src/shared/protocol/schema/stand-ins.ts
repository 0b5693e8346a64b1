/** What a client makes of values that it cannot read, so that a later host locks nobody out. */

import * as z from 'zod'
import type { ReplyBlock } from '../../model/blocks.ts'
import type { Delta } from '../../model/deltas.ts'
import { noticeEntry } from '../../model/entries.ts'
import type { Notice } from '../../model/notices.ts'
import type { Pause, SessionState } from '../../model/session-state.ts'
import type { SessionEvent } from '../../model/transcript.ts'
import type { TerminalEvent } from '../events.ts'
import type { Amendment } from './to-zod.ts'

const UNREADABLE: Notice = {
  type: 'warning',
  message: 'The host has an entry here that this version of Reprise cannot show.',
}

/** One of a kind that is not known becomes `standIn`. A known kind must be whole. */
const laterKindIs =
  <Value>(standIn: Value): Amendment =>
  (declared, { kinds }) => {
    const later = z.object({ type: z.string().refine((type) => !kinds.includes(type)) })
    return z.union([declared, later.transform(() => standIn)])
  }

const anyPause = z.object({ reason: z.string(), message: z.string() })
const asError = ({ message }: { message: string }): Pause => ({ reason: 'error', message })
const pause: Amendment = (declared) => z.union([declared, anyPause.transform(asError)])

/** Only these types may gain members within one version of the protocol. */
export const STAND_INS = {
  EngineEvent: laterKindIs(undefined),
  TerminalEvent: laterKindIs<TerminalEvent>({ type: 'output', text: '' }),
  SessionEvent: laterKindIs<SessionEvent>({ type: 'deltas', deltas: [] }),
  Delta: laterKindIs<Delta>({ type: 'unknown', event: null }),
  /** The client reads again what it has, which does no harm. */
  Topic: (declared) => z.union([declared, z.string().transform(() => 'workspaces')]),
  Activity: laterKindIs(null),

  Notice: laterKindIs(UNREADABLE),
  /** Whatever is wrong with it, since it is stored for good and the rest must stay in reach. */
  Entry: (declared, { named }) =>
    z.union([
      declared,
      named('EntryPlace').transform((place) => Object.assign(noticeEntry(UNREADABLE), place)),
    ]),
  ReplyBlock: (declared, { kinds }) =>
    z.union([
      declared,
      z
        .looseObject({ type: z.string() })
        .transform((block): ReplyBlock =>
          kinds.includes(block.type) ? { type: 'unreadable' } : block,
        ),
    ]),

  Pause: pause,
  RunEnd: pause,
  SessionState: (declared) =>
    z.union([
      declared,
      anyPause
        .extend({ status: z.literal('paused') })
        .transform((it): SessionState => ({ status: 'paused', ...asError(it) })),
    ]),
} satisfies Record<string, Amendment>
