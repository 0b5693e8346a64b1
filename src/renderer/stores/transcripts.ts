/** The sessions that this window follows. A session is followed for as long as something shows it. */

import { useEffect } from 'react'
import { create } from 'zustand'
import { messageOf } from '../../shared/errors.ts'
import { applyUpdate, type FeedMessage, type Transcript } from '../../shared/model/transcript.ts'
import { api } from '../ipc/api.ts'
import { showUnlessAway } from '../ui/toast.tsx'
import { afterAbsence } from './hosts.ts'
import { hostOf } from './sessions.ts'

/** Past twice this many entries the oldest are dropped; they load again by position. */
const KEPT_ENTRIES = 150

interface Feed {
  transcript?: Transcript
  error?: string
}

const useFeeds = create<Record<string, Feed | undefined>>(() => ({}))
const followed = new Map<string, { users: number; end: () => void }>()

const keepIfEqual = <T>(old: T, next: T): T =>
  old === next || JSON.stringify(old) === JSON.stringify(next) ? old : next

/** Every update brings a new session and queue; equal ones must not draw their readers again. */
function tidy(next: Transcript, shown = next): Transcript {
  const state = keepIfEqual(shown.session.state, next.session.state)
  return {
    ...next,
    session: keepIfEqual(shown.session, { ...next.session, state }),
    queue: keepIfEqual(shown.queue, next.queue),
    entries:
      next.entries.length > 2 * KEPT_ENTRIES ? next.entries.slice(-KEPT_ENTRIES) : next.entries,
  }
}

function follow(sessionId: string): () => void {
  let latest: Transcript | null = null
  let frame = 0
  let unsubscribe = subscribe()

  function subscribe() {
    const fail = (error: unknown) => useFeeds.setState({ [sessionId]: { error: messageOf(error) } })
    const subscriptionId = crypto.randomUUID()
    const stopListening = api.on('feed', (feed) => {
      if (feed.subscriptionId === subscriptionId) receive(feed.message)
    })
    api.subscribe({ sessionId, subscriptionId }).catch(fail)
    return () => {
      stopListening()
      api.unsubscribe({ subscriptionId }).catch(showUnlessAway)
    }
  }

  function receive(message: FeedMessage): void {
    const next =
      message.type === 'snapshot'
        ? message.transcript
        : latest && applyUpdate(latest, message.update)
    if (!next) {
      unsubscribe()
      unsubscribe = subscribe()
      return
    }
    latest = tidy(next, latest ?? undefined)
    if (message.type === 'snapshot') publish()
    else frame ||= requestAnimationFrame(publish)
  }

  function publish(): void {
    cancelAnimationFrame(frame)
    frame = 0
    if (latest) useFeeds.setState({ [sessionId]: { transcript: latest } })
  }

  return () => {
    unsubscribe()
    cancelAnimationFrame(frame)
    useFeeds.setState(({ [sessionId]: _ended, ...others }) => others, true)
  }
}

function retain(sessionId: string): () => void {
  const feed = followed.get(sessionId) ?? { users: 0, end: follow(sessionId) }
  followed.set(sessionId, feed)
  feed.users++
  function release(): void {
    if (--feed.users > 0) return
    followed.delete(sessionId)
    feed.end()
  }
  // What was read from a host that is away could not be read again.
  return () => afterAbsence(hostOf(sessionId), release)
}

/**
 * A part of a session's transcript, at most once a frame; undefined until it has loaded. Select
 * the least that you need, and a value that keeps its identity: `live` changes with every word.
 */
export function useTranscript<T>(sessionId: string, select: (transcript: Transcript) => T) {
  useEffect(() => retain(sessionId), [sessionId])
  return useFeeds((feeds) => {
    const transcript = feeds[sessionId]?.transcript
    return transcript && select(transcript)
  })
}

export const useTranscriptError = (sessionId: string): string | undefined =>
  useFeeds((feeds) => feeds[sessionId]?.error)
