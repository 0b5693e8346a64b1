/**
 * Makes a feed whole for printing. A subscription that is made again opens with a snapshot, and an
 * update from another process lacks the deltas that an entry has replaced. This works out what has
 * not been shown yet, and passes it on as if it had been streamed.
 */

import { stripVTControlCharacters } from 'node:util'
import { isText, isThinking, type ReplyBlock, textOf } from '../../shared/model/blocks.ts'
import { checkResultOf, endedIdOf } from '../../shared/model/check-history.ts'
import { type Delta, type Live, NOTHING_LIVE, outputOf } from '../../shared/model/deltas.ts'
import type { Entry } from '../../shared/model/entries.ts'
import { isModelReply } from '../../shared/model/history.ts'
import {
  applyUpdate,
  type FeedMessage,
  type SessionEvent,
  type Transcript,
  type Update,
} from '../../shared/model/transcript.ts'
import type { Client } from '../../shared/protocol/client.ts'

const PAGE = 500

export interface WholeFeed {
  take(message: FeedMessage): void
  /** Resolves to the sequence number that it has come to, once all that it took is passed on. */
  settled(): Promise<number>
}

/** `listener` gets one snapshot, and then updates. `replayed` picks the first snapshot's entries to show. */
export function wholeFeed(
  client: Client,
  listener: (message: FeedMessage) => void,
  replayed?: (transcript: Transcript) => readonly Entry[],
): WholeFeed {
  /** Without its entries, of which only `position` is kept. */
  let held: Transcript | undefined
  let position = 0
  let passing = Promise.resolve()

  function pass(next: Transcript, events: SessionEvent[]): void {
    const { session, seq } = next
    const update: Update = { sessionId: session.id, after: held?.seq ?? seq, seq, events }
    position = Math.max(position, next.entries.at(-1)?.position ?? 0)
    held = { ...next, entries: [] }
    listener({ type: 'update', update })
  }

  function passSnapshot(transcript: Transcript, unseen: readonly Entry[], shown: Live): void {
    pass(transcript, [
      ...unseen.flatMap((entry) => withItsWords(entry, shown)),
      { type: 'deltas', deltas: liveSince(shown, transcript.live) },
      { type: 'session', session: transcript.session },
    ])
  }

  /** A long gap holds more than a snapshot does. */
  async function unseenEntries({ session, entries }: Transcript): Promise<Entry[]> {
    let all = [...entries]
    for (let [first] = all; first && first.position > position + 1; [first] = all) {
      const request = { sessionId: session.id, position: first.position, limit: PAGE }
      const page = await client.entriesBefore(request)
      if (page.length === 0) break
      all = [...page, ...all]
    }
    return all.filter((entry) => entry.position > position)
  }

  async function follow(message: FeedMessage): Promise<void> {
    if (message.type === 'update') {
      const { live } = held ?? { live: NOTHING_LIVE }
      const next = held && applyUpdate(held, message.update)
      if (!next || next === held) return
      const completed = (event: SessionEvent) =>
        message.elsewhere && event.type === 'entry' ? withItsWords(event.entry, live) : event
      return pass(next, message.update.events.flatMap(completed))
    }
    const { transcript } = message
    if (held) return passSnapshot(transcript, await unseenEntries(transcript), held.live)

    const unseen = replayed?.(transcript) ?? []
    const before = transcript.entries.filter(
      (it) => it.position < (unseen[0]?.position ?? Infinity),
    )
    const { tally } = transcript.session
    const costUsd = unseen.reduce((left, entry) => left - spentOn(entry), tally.costUsd)
    const session = { ...transcript.session, tally: { ...tally, costUsd } }
    listener({ type: 'snapshot', transcript: { ...transcript, session, entries: before } })
    passSnapshot(transcript, unseen, replayed ? NOTHING_LIVE : transcript.live)
  }

  return {
    take(message) {
      passing = passing.then(() => follow(message))
      // `settled` reports it.
      passing.catch(() => {})
    },
    settled: () => passing.then(() => held?.seq ?? 0),
  }
}

/** What a request, or a child that has ended, added to the session's tally. */
function spentOn(entry: Entry): number {
  if ('usage' in entry) return entry.costUsd ?? 0
  if (entry.kind !== 'notice' || entry.notice.type !== 'child_ended') return 0
  return entry.notice.costUsd ?? 0
}

const wordsIn = (block: ReplyBlock | undefined): string =>
  block && isText(block) ? block.text : block && isThinking(block) ? block.thinking : ''

function wordsSince(shown: Live, replyId: string, blocks: readonly ReplyBlock[]): Delta[] {
  const before = shown.reply?.id === replyId ? shown.reply.blocks : []
  return blocks.flatMap((block, index): Delta[] => {
    const text = wordsIn(block).slice(wordsIn(before[index]?.block).length)
    return text ? [{ type: isText(block) ? 'text' : 'thinking', index, text }] : []
  })
}

/** Nothing where a long output was cut in the middle, and so no longer goes on from what was shown. */
function outputSince(shown: Live, callId: string, whole: string): Delta[] {
  const before = outputOf(shown, callId)
  const seen = [before, stripVTControlCharacters(before)].find((it) => whole.startsWith(it))
  const text = seen === undefined ? '' : whole.slice(seen.length)
  return text ? [{ type: 'output', callId, text }] : []
}

const liveSince = (shown: Live, { reply, output }: Live): Delta[] => [
  ...(reply
    ? wordsSince(
        shown,
        reply.id,
        reply.blocks.map(({ block }) => block),
      )
    : []),
  ...Object.entries(output).flatMap(([callId, text]) => outputSince(shown, callId, text)),
]

/** What the command of a call or a check printed, as far as its result keeps that. */
function printedBy(entry: Entry): string {
  if (entry.kind !== 'tool_result') return checkResultOf(entry)?.output ?? ''
  if (entry.details?.exitCode === undefined) return ''
  return textOf(entry.content)
    .replace(/\n\[Exit code \d+\].*$/s, '')
    .replace(/^\(no output\)$/, '')
}

function withItsWords(entry: Entry, shown: Live): SessionEvent[] {
  const ended = endedIdOf(entry)
  const deltas = isModelReply(entry)
    ? wordsSince(shown, entry.id, entry.blocks)
    : ended === undefined
      ? []
      : outputSince(shown, ended, printedBy(entry))
  return [
    { type: 'deltas', deltas },
    { type: 'entry', entry },
  ]
}
