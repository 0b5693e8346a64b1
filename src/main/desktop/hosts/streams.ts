/**
 * What the windows have asked a host to go on doing: feeds, terminal views, and knowing what is in
 * view. It all ends with a connection, and is asked of the next one again. None of it acts.
 */

import { randomUUID } from 'node:crypto'
import { isLinkFailure } from '../../../shared/errors.ts'
import type { Session } from '../../../shared/model/session.ts'
import type { FeedMessage } from '../../../shared/model/transcript.ts'
import type { Client } from '../../../shared/protocol/client.ts'
import type { TerminalEvent } from '../../../shared/protocol/events.ts'
import type { TerminalSize } from '../../../shared/protocol/tools.ts'
import { createSluice } from './sluice.ts'

/** Clears a terminal and its scrollback, so that a second replay repeats nothing. */
const FULL_RESET = '\u001Bc'
/** A window draws each at once, unlike an update. */
const SNAPSHOTS_A_SECOND = 10

interface Feed {
  sessionId: string
  send(message: FeedMessage): void
  opened: PromiseWithResolvers<void>
  takesSnapshot(): boolean
}

interface Screen {
  sessionId: string
  size: TerminalSize
  send(event: TerminalEvent): void
  hasReplayed: boolean
}

export interface Stream {
  opened: Promise<void>
  end(): void
}

export function createStreams(stamp: (session: Session) => Session) {
  /** By ids made here, so that no window's choice of one can meet another's. */
  const feeds = new Map<string, Feed>()
  const screens = new Map<string, Screen>()
  const viewed = new Map<object, string>()
  let client: Client | null = null

  function subscribe(subscriptionId: string, { sessionId, opened }: Feed): void {
    client?.subscribe({ sessionId, subscriptionId }).then(opened.resolve, (error: unknown) => {
      // It is kept all the same: a window that shows it has no other way to catch up.
      if (!isLinkFailure(error)) opened.reject(error)
    })
  }

  /** It does not wait for a link: a window holds back keys until it resolves, and would send them late. */
  async function attach(viewId: string, { sessionId, size }: Screen): Promise<void> {
    await client?.attachTerminal({ sessionId, viewId, size }).catch((error: unknown) => {
      if (isLinkFailure(error)) return
      screens.delete(viewId)
      throw error
    })
  }

  /** A connection has one session in view, as the person has one window in front. */
  function tellView(): void {
    client?.setInView({ sessionId: [...viewed.values()].at(-1) ?? null }).catch(ignore)
  }

  function onFeed(subscriptionId: string, message: FeedMessage): void {
    const feed = feeds.get(subscriptionId)
    if (!feed || sessionIdsIn(message).some((id) => id !== feed.sessionId)) return
    if (message.type === 'update' || feed.takesSnapshot()) feed.send(stamped(message, stamp))
  }

  function onTerminal(viewId: string, event: TerminalEvent): void {
    const screen = screens.get(viewId)
    if (!screen) return
    // Attaching again would start another shell.
    if (event.type === 'exit') screens.delete(viewId)
    if (event.type !== 'replay') return screen.send(event)
    screen.send(screen.hasReplayed ? { ...event, text: FULL_RESET + event.text } : event)
    screen.hasReplayed = true
  }

  return {
    /** Takes everything up on a new connection. Gives the function that leaves it again. */
    follow(next: Client): () => void {
      client = next
      const listening = [
        next.on('feed', ({ subscriptionId, message }) => onFeed(subscriptionId, message)),
        next.on('terminal', ({ viewId, event }) => onTerminal(viewId, event)),
      ]
      if (viewed.size > 0) tellView()
      for (const [id, feed] of feeds) subscribe(id, feed)
      for (const [id, screen] of screens) {
        attach(id, screen).catch(() => screen.send({ type: 'exit', code: 1 }))
      }
      return () => {
        client = null
        for (const stopListening of listening) stopListening()
      }
    },

    openFeed(sessionId: string, send: Feed['send']): Stream {
      const subscriptionId = randomUUID()
      const takesSnapshot = createSluice(SNAPSHOTS_A_SECOND, () => {
        if (feeds.has(subscriptionId)) subscribe(subscriptionId, feed)
      })
      const feed: Feed = { sessionId, send, opened: Promise.withResolvers(), takesSnapshot }
      feeds.set(subscriptionId, feed)
      subscribe(subscriptionId, feed)
      return {
        opened: feed.opened.promise,
        end() {
          feed.opened.resolve()
          if (feeds.delete(subscriptionId)) client?.unsubscribe({ subscriptionId }).catch(ignore)
        },
      }
    },

    openScreen(sessionId: string, size: TerminalSize, send: Screen['send']): Stream {
      const viewId = randomUUID()
      const screen = { sessionId, size, send, hasReplayed: false }
      screens.set(viewId, screen)
      return {
        opened: attach(viewId, screen),
        end() {
          screens.delete(viewId)
          client?.detachTerminal({ viewId }).catch(ignore)
        },
      }
    },

    resize(sessionId: string, size: TerminalSize): void {
      for (const screen of screens.values()) if (screen.sessionId === sessionId) screen.size = size
      client?.resizeTerminal({ sessionId, size }).catch(ignore)
    },

    setInView(viewer: object, sessionId: string | null): void {
      const wasViewing = viewed.delete(viewer)
      if (sessionId !== null) viewed.set(viewer, sessionId)
      if (wasViewing || sessionId !== null) tellView()
    },

    isInView: (sessionId: string) => [...viewed.values()].includes(sessionId),
  }
}

/** For a call whose work the next connection, or the end of this one, does as well. */
function ignore(): void {}

function sessionIdsIn(message: FeedMessage): string[] {
  if (message.type === 'snapshot') return [message.transcript.session.id]
  const { sessionId, events } = message.update
  return [
    sessionId,
    ...events.flatMap((event) => (event.type === 'session' ? event.session.id : [])),
  ]
}

function stamped(message: FeedMessage, stamp: (session: Session) => Session): FeedMessage {
  if (message.type === 'snapshot') {
    const { transcript } = message
    return { ...message, transcript: { ...transcript, session: stamp(transcript.session) } }
  }
  const events = message.update.events.map((event) =>
    event.type === 'session' ? { ...event, session: stamp(event.session) } : event,
  )
  return { ...message, update: { ...message.update, events } }
}
