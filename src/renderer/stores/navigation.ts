import { create } from 'zustand'
import type { Layout } from '../../shared/contract/windows.ts'
import type { Session } from '../../shared/session.ts'
import { putSession, useCatalogue } from './sessions.ts'

export type Screen = 'overview' | 'search' | 'cost' | 'settings'

interface Navigation extends Layout {
  /** The open session. A screen covers it without closing it. */
  sessionId: string | null
  screen: Screen | null
  settingsSection: string | null
  /** The entry that the transcript should bring into view. Each request is a new object. */
  target: { sessionId: string; position: number } | null
}

export const useNavigation = create<Navigation>(() => ({
  sessionId: null,
  screen: null,
  settingsSection: null,
  target: null,
  sidebar: true,
  inspector: false,
  inspectorTab: null,
  inspectorWidth: 440,
  collapsed: [],
}))

export function openSession(sessionId: string, position?: number): void {
  const target = position === undefined ? null : { sessionId, position }
  useNavigation.setState({ sessionId, screen: null, target })
}

/** Opens a session that a call has just made, and that the catalogue may not hold yet. */
export function showSession(session: Session): void {
  if (!useCatalogue.getState().sessions.has(session.id)) putSession(session)
  openSession(session.id)
}

/** Null goes back to the open session. */
export const openScreen = (screen: Screen | null): void => useNavigation.setState({ screen })

export const openSettings = (settingsSection: string | null = null): void =>
  useNavigation.setState({ screen: 'settings', settingsSection })

export const openInspector = (inspectorTab: string): void =>
  useNavigation.setState({ screen: null, inspector: true, inspectorTab })
