/** Passes a session's history on to the editor, in order, whichever process adds to it. */

import { randomUUID } from 'node:crypto'
import type { SessionUpdate } from '@agentclientprotocol/sdk'
import { UserError } from '../../shared/errors.ts'
import { descendsFrom } from '../../shared/model/children.ts'
import type { Entry } from '../../shared/model/entries.ts'
import { isModelReply, isRewound, rewoundSpans, since } from '../../shared/model/history.ts'
import { hookResultOf } from '../../shared/model/hook-history.ts'
import { remarkOn } from '../../shared/model/remarks.ts'
import type { Session } from '../../shared/model/session.ts'
import { activityOf } from '../../shared/model/standing.ts'
import { applyUpdate, type Transcript, type Update } from '../../shared/model/transcript.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { type Editor, tell } from './editor.ts'
import { aside, createNarrator, type Images, imagesIn } from './mapping/narrator.ts'

const PAGE = 500
const NO_IMAGES: Images = new Map()
const REWOUND = 'The conversation was rewound in Reprise. Open it again to see it as it now stands.'

const isHooksWarning = (entry: Entry) =>
  entry.kind === 'notice' && entry.notice.type === 'warning' && entry.notice.hookId !== undefined

export type Follower = Awaited<ReturnType<typeof follow>>

/** Lasts as long as `client`. Resolves after the replay; without one, the editor has the past already. */
export async function follow(editor: Editor, client: Client, sessionId: string, replays: boolean) {
  const narrator = createNarrator(editor.toolLabels, () => transcript.session.folder)
  /** The ids of the messages that the editor sent, and so shows by itself. */
  const own = new Set<string>()
  /** The ends of calls that were cut off while the editor could not be told. */
  const owed: SessionUpdate[] = []
  const opening = Promise.withResolvers<void>()
  let telling = opening.promise
  let transcript: Transcript
  let isRemoved = false
  /** What the editor was told of hooks since the latest reply. */
  let hookRemarks: string[] = []
  /** How many wait in `catchUp`. To them even a delta is a change. */
  let awaited = 0
  let change = Promise.withResolvers<void>()

  function announceChange(): void {
    change.resolve()
    change = Promise.withResolvers()
  }

  const inTurn = (work: () => Promise<void>) => (telling = telling.then(work).catch(editor.report))
  const send = (updates: SessionUpdate[]) => tell(editor, sessionId, updates)

  async function narrate(entry: Entry): Promise<SessionUpdate[]> {
    if (isModelReply(entry)) hookRemarks = []
    if (hookResultOf(entry)) hookRemarks.push(remarkOn(entry) ?? '')
    const images = new Map<string, string>()
    for (const { file } of own.has(entry.id) ? [] : imagesIn(entry)) {
      images.set(file, await client.readStoredFile({ file }).catch(() => ''))
    }
    const updates = narrator.entry(entry, images)
    return own.delete(entry.id) ? [] : updates
  }

  async function replay({ entries, rewinds, live }: Transcript): Promise<void> {
    const spans = rewoundSpans(rewinds)
    const last = entries.at(-1)?.position ?? 0
    for (let first = 1; first <= last; first += PAGE) {
      const position = Math.min(first + PAGE, last + 1)
      const page = await client.entriesBefore({ sessionId, position, limit: position - first })
      for (const entry of page) {
        if (!isRewound(entry.position, spans)) await send(await narrate(entry))
      }
    }
    await send(narrator.live(live))
  }

  function skip({ entries, rewinds, live }: Transcript): void {
    const spans = rewoundSpans(rewinds)
    const standing = entries.filter(({ position }) => !isRewound(position, spans))
    const latest = since(standing, isModelReply)
    for (const entry of standing) {
      const updates = narrator.entry(entry, NO_IMAGES)
      const wasCutOff = entry.kind === 'tool_result' && entry.outcome === 'unknown'
      if (wasCutOff && latest.includes(entry)) owed.push(...updates)
    }
    narrator.live(live)
  }

  async function advance(update: Update): Promise<void> {
    const next = applyUpdate(transcript, update)
    if (!next) throw new Error(`The feed of the session ${sessionId} has a gap.`)
    transcript = { ...next, entries: [] }
    // A hook takes back the message that it blocks, and has said so.
    const rewound = next.entries.some(isHooksWarning) ? [] : [aside(REWOUND)]
    try {
      for (const entry of next.entries) {
        await send(entry.kind === 'rewind' ? rewound : await narrate(entry))
      }
      await send(narrator.live(next.live))
    } finally {
      if (update.events.some(({ type }) => type !== 'deltas') || awaited > 0) announceChange()
    }
  }

  function noteChild(session: Session): void {
    const { child } = session
    if (child?.parentId === sessionId && !child.outcome) {
      void inTurn(() => send(narrator.progress(child.callId, activityOf(session))))
    }
    announceChange()
  }

  /** The subscription stays open until it is ended. */
  async function snapshot(subscriptionId: string): Promise<Transcript> {
    const { promise, resolve } = Promise.withResolvers<Transcript>()
    const stopListening = client.on('feed', ({ subscriptionId: id, message }) => {
      if (id === subscriptionId && message.type === 'snapshot') resolve(message.transcript)
    })
    return client
      .subscribe({ sessionId, subscriptionId })
      .then(() => promise)
      .finally(stopListening)
  }

  /** Resolves once the editor has been told all that is stored by now. */
  async function catchUp(): Promise<void> {
    const subscriptionId = randomUUID()
    const { seq } = await snapshot(subscriptionId)
    await client.unsubscribe({ subscriptionId })
    const isBehind = () => transcript.seq < seq && !isRemoved
    awaited += 1
    while (isBehind()) await change.promise
    awaited -= 1
    await telling
  }

  client.on('feed', ({ subscriptionId, message }) => {
    if (subscriptionId !== sessionId || message.type !== 'update') return
    void inTurn(() => advance(message.update))
  })
  client.on('engine', (event) => {
    if (event.type === 'session' && descendsFrom(event.session.id, sessionId)) {
      noteChild(event.session)
    }
    if (event.type === 'session_removed' && event.sessionId === sessionId) {
      isRemoved = true
      announceChange()
    }
  })

  const first = await snapshot(sessionId)
  transcript = { ...first, entries: [] }
  if (replays) await replay(first)
  else skip(first)
  opening.resolve()

  return {
    /** As far as the editor has been told. */
    now(): Pick<Transcript, 'session' | 'queue'> {
      if (!isRemoved) return transcript
      throw new UserError('This session was deleted in Reprise.', { code: 'not_found' })
    },
    /** Resolves at the next change to the session or one of its sub-agents. */
    nextChange: () => change.promise,
    catchUp,
    hookRemarks: () => hookRemarks,
    rowOf: narrator.rowOf,
    expect: (messageId: string) => void own.add(messageId),
    settleCutOffCalls: () => inTurn(() => send(owed.splice(0))),
    say: (text: string) => inTurn(() => send([aside(text)])),
  }
}
