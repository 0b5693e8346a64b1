import { createElement, useEffect } from 'react'
import { Welcome } from '../features/first-run/welcome.tsx'
import { SettingsScreen } from '../features/settings/settings-screen.tsx'
import { api } from '../ipc/api.ts'
import { useNavigation } from '../stores/navigation.ts'
import { useCatalogue } from '../stores/sessions.ts'
import { useSettingsStore } from '../stores/settings.ts'
import { Boundary } from '../ui/boundary.tsx'
import { Button } from '../ui/button.tsx'
import { Callout } from '../ui/status.tsx'
import { showError } from '../ui/toast.tsx'
import styles from './app.module.css'
import { CONVERSATION, SCREENS } from './slots.ts'

const screens = { ...SCREENS, settings: SettingsScreen }

export function Centre({ sessionId }: { sessionId: string | null }) {
  const screen = useNavigation((state) => state.screen)
  const session = sessionId ? <Conversation sessionId={sessionId} /> : <Welcome />
  return (
    <>
      <SettingsProblem />
      <Boundary key={screen ?? sessionId}>
        {screen ? createElement(screens[screen] ?? Welcome) : session}
      </Boundary>
    </>
  )
}

function Conversation({ sessionId }: { sessionId: string }) {
  useMarkRead(sessionId)
  return CONVERSATION.map((View, index) => <View key={index} sessionId={sessionId} />)
}

function useMarkRead(sessionId: string): void {
  const unread = useCatalogue(({ sessions }) => sessions.get(sessionId)?.unread)
  useEffect(() => {
    if (!unread) return
    const markRead = () => void api.updateSession(sessionId, { unread: false }).catch(showError)
    if (document.hasFocus()) return markRead()
    window.addEventListener('focus', markRead, { once: true })
    return () => window.removeEventListener('focus', markRead)
  }, [sessionId, unread])
}

function SettingsProblem() {
  const problem = useSettingsStore(({ view }) => view?.problem)
  if (!problem) return null
  const open = () => api.openSettingsFile().catch(showError)
  return (
    <div className={styles.banner}>
      <Callout
        tone="danger"
        action={
          <Button size="small" onClick={open}>
            Open the file
          </Button>
        }
      >
        {problem}
      </Callout>
    </div>
  )
}
