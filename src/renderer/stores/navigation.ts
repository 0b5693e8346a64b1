import { create } from 'zustand'
import { headOf } from '../../shared/model/children.ts'
import type { Session } from '../../shared/model/session.ts'
import type { Layout } from '../../shared/protocol/desktop.ts'
import { hostOf, putSession, useSessionList } from './sessions.ts'

export type Screen = 'overview' | 'search' | 'cost' | 'settings'

interface Navigation extends Layout {
  /** The open session. A screen covers it without closing it. */
  sessionId: string | null
  screen: Screen | null
  settingsSection: string | null
  /** The host whose settings show, in place of this machine's. */
  settingsHost?: string
  /** A session is being made. The open one hides meanwhile, so that no typing lands in it. */
  starting: boolean
  /** The review has the whole window, while it is the inspector's tab. */
  wideReview: boolean
  /** The entry that the transcript should bring into view, and the words to mark in it. Each request is a new object. */
  target: { sessionId: string; position: number; words: string[] } | null
}

export const useNavigation = create<Navigation>(() => ({
  sessionId: null,
  screen: null,
  settingsSection: null,
  starting: false,
  wideReview: false,
  target: null,
  sidebar: true,
  inspector: false,
  inspectorTab: null,
  inspectorWidth: 500,
  collapsed: [],
}))

export function openSession(sessionId: string, position?: number, words: string[] = []): void {
  const target = position === undefined ? null : { sessionId, position, words }
  useNavigation.setState({ sessionId, screen: null, target, wideReview: false, starting: false })
}

/** Leaves a child for the session that it descends from. Any other session stays as it is shown. */
export function showHeadOf(sessionId: string): void {
  if (headOf(sessionId) !== sessionId) openSession(headOf(sessionId))
}

/** Opens a session that a call has just made, and that the list may not hold yet. */
export function showSession(session: Session): void {
  if (!useSessionList.getState().sessions.has(session.id)) putSession(session)
  openSession(session.id)
}

let latestStart: Promise<Session> | undefined

/** A host may take long to answer. Whoever goes elsewhere meanwhile stays there. */
export async function showNewSession(making: Promise<Session>): Promise<void> {
  latestStart = making
  useNavigation.setState({ starting: true })
  const isAwaited = () => latestStart === making && useNavigation.getState().starting
  try {
    const session = await making
    if (isAwaited()) showSession(session)
  } finally {
    if (isAwaited()) useNavigation.setState({ starting: false })
  }
}

/** Null goes back to the open session. */
export const openScreen = (screen: Screen | null): void =>
  useNavigation.setState({ screen, starting: false })

/** They open on the machine of the open session. */
export const openSettings = (settingsSection: string | null = null): void =>
  useNavigation.setState(({ screen, settingsHost, sessionId }) => ({
    screen: 'settings',
    starting: false,
    settingsSection,
    settingsHost: screen === 'settings' ? settingsHost : hostOf(sessionId),
  }))

export const openInspector = (inspectorTab: string): void =>
  useNavigation.setState({ screen: null, inspector: true, inspectorTab })
