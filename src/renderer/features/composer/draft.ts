/**
 * A window's hold on one session's draft. Parts and the mode show only as they are stored. The
 * text shows at once and is stored behind the keys, so typing never waits.
 */

import { createContext, use } from 'react'
import { createStore, useStore } from 'zustand'
import { coalesce } from '../../../shared/coalesce.ts'
import { messageOf } from '../../../shared/errors.ts'
import type { Clip, DraftPart, TranscriptionProgress } from '../../../shared/model/drafts.ts'
import { api } from '../../ipc/api.ts'

export interface DraftNotice {
  tone: 'neutral' | 'warning' | 'danger'
  message: string
  action?: { label: string; run: () => void }
}

export interface DraftState {
  loaded: boolean
  text: string
  buffering: boolean
  parts: readonly DraftPart[]
  clips: readonly Clip[]
  progress: Readonly<Record<string, TranscriptionProgress>>
  /** The name of the file that is being taken in. */
  attaching: string | null
  notice: DraftNotice | null
  /** The id of the latest message from this box. */
  lastSentId: string | null
  /** The fields of the queue's editors that are open here before the engine knows. */
  opening: readonly string[]
}

const joined = (texts: string[], gap: string) => texts.filter(Boolean).join(gap)

export type DraftHandle = ReturnType<typeof openDraft>

export function openDraft(sessionId: string) {
  const store = createStore<DraftState>(() => ({
    loaded: false,
    text: '',
    buffering: false,
    parts: [],
    clips: [],
    progress: {},
    attaching: null,
    notice: null,
    lastSentId: null,
    opening: [],
  }))
  const fail = (error: unknown) =>
    store.setState({ notice: { tone: 'danger', message: messageOf(error) } })

  let revision: number | null = null
  let lastStep = Promise.resolve()
  let lastQueueStep: Promise<unknown> = lastStep
  /** The text's changes in this window, and how many of them the store is known to have. */
  let edits = 0
  let storedEdits = 0
  /** What steps have taken from the box and not yet found a place, oldest first. It stays stored. */
  const taken: string[] = []
  /** Whether the engine is changing the stored text, which a save would then undo. */
  let isRewriting = false

  const reload = coalesce(async () => {
    const settledAt = storedEdits
    const { text, contents, buffering, progress } = await api.getDraft({
      sessionId,
      knownRevision: revision,
    })
    revision = contents?.revision ?? revision
    store.setState({
      loaded: true,
      buffering,
      progress,
      ...(contents && { parts: contents.parts, clips: contents.clips }),
      // What was read may be older than what has been typed here.
      ...(edits === settledAt && taken.length === 0 && !isRewriting && { text }),
    })
  }, fail)

  const storeText = () =>
    api.setDraftText({ sessionId, text: joined([...taken, store.getState().text], '\n') })

  const saveText = coalesce(async () => {
    if (isRewriting) return
    const saving = edits
    await storeText()
    storedEdits = saving
  }, fail)

  function type(text: string): void {
    edits++
    store.setState({ text })
    void saveText()
  }

  /** Steps take effect in the order of the keys and clicks, and each sees what the last one did. */
  function step(action: () => Promise<unknown>): Promise<void> {
    lastStep = lastStep.then(action).then(reload, (error) => {
      fail(error)
      revision = null
      return reload()
    })
    return lastStep
  }

  /** The queue may be a host's. Its steps keep an order of their own, so that the box never waits for a link. */
  function queueStep(action: () => Promise<unknown>): Promise<unknown> {
    return (lastQueueStep = lastQueueStep.then(action).catch(fail))
  }

  /** The caller then types, which stores what had to wait. */
  function rewrite<Result>(call: () => Promise<Result>): Promise<Result> {
    isRewriting = true
    return call().finally(() => (isRewriting = false))
  }

  /** For a call that puts words before the stored text, and gives them. */
  function putBack(call: () => Promise<string>): Promise<void> {
    return step(async () => {
      let words = ''
      try {
        words = await rewrite(call)
      } finally {
        type(joined([words, store.getState().text], '\n\n'))
      }
    })
  }

  /**
   * Empties the box for the next words, and puts the text back unless `use` says that it kept it.
   * `intercept` comes first and may wait for a host, as it leaves the stored text alone. With null it passes.
   */
  function takeText(
    use: (text: string) => Promise<boolean>,
    intercept?: (text: string) => Promise<boolean | null>,
  ): Promise<void> {
    const { text } = store.getState()
    if (edits !== storedEdits && !isRewriting) storeText().catch(fail)
    taken.push(text)
    edits++
    store.setState({ text: '', notice: null })
    return step(async () => {
      let kept = false
      try {
        kept = (await intercept?.(text)) ?? (await rewrite(() => use(text)))
      } finally {
        taken.shift()
        const since = store.getState().text
        type(kept ? since : joined([text, since], '\n'))
      }
    })
  }

  /** Follows the stored draft until the returned function is called. */
  function follow(): () => void {
    void reload()
    return api.on('engine', (event) => {
      const isDrafts = event.type === 'changed' && event.topic === 'drafts'
      if (isDrafts && event.sessionId === sessionId) void reload()
    })
  }

  return { sessionId, store, follow, type, step, queueStep, takeText, putBack, fail }
}

export const DraftContext = createContext<DraftHandle | null>(null)

export function useDraft(): DraftHandle {
  const draft = use(DraftContext)
  if (!draft) throw new Error('This belongs inside the composer.')
  return draft
}

/** Select the least that you need: `text` changes with every key. */
export const useDraftState = <T>(select: (state: DraftState) => T): T =>
  useStore(useDraft().store, select)
