import { type ComponentType, createElement } from 'react'
import { Welcome } from '../features/first-run/welcome.tsx'
import { HostLine, OnceReached } from '../features/hosts/link-line.tsx'
import { MachinePicker } from '../features/hosts/machine-picker.tsx'
import { SettingsFileButton } from '../features/settings/file-button.tsx'
import { useHostView } from '../stores/hosts.ts'
import { openSettings, useNavigation } from '../stores/navigation.ts'
import { useSettingsStore } from '../stores/settings.ts'
import { Boundary } from '../ui/boundary.tsx'
import { Machine, saidOn, useHost } from '../ui/machine.ts'
import { Page } from '../ui/page.tsx'
import { Callout } from '../ui/status.tsx'
import { Tabs } from '../ui/tabs.tsx'
import { Conversation } from './conversation.tsx'
import { SCREENS, SETTINGS_SECTIONS } from './slots.ts'
import styles from './app.module.css'

const screens = { ...SCREENS, settings: SettingsScreen }

export function Centre({ sessionId }: { sessionId: string | null }) {
  const screen = useNavigation((state) => state.screen)
  const starting = useNavigation((state) => state.starting)
  if (starting) return <SettingsProblem />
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

function SettingsProblem() {
  const problem = useSettingsStore(({ view }) => view?.problem)
  const host = useHost()
  if (!problem) return null
  return (
    <div className={styles.banner}>
      <Callout tone="danger" action={<SettingsFileButton size="small" />}>
        {saidOn(host, problem)}
      </Callout>
    </div>
  )
}

function SettingsScreen() {
  const chosen = useNavigation((state) => state.settingsSection)
  const section = SETTINGS_SECTIONS.find(({ id }) => id === chosen) ?? SETTINGS_SECTIONS[0]
  const wanted = useHostView(useNavigation((state) => state.settingsHost))?.name
  if (!section) return null
  const host = section.isLocal ? undefined : wanted
  return (
    <Tabs label="Settings" tabs={SETTINGS_SECTIONS} value={section.id} onChange={openSettings}>
      <Page>
        {!section.isLocal && (
          <MachinePicker
            label="Settings of"
            host={host}
            onChange={(settingsHost) => useNavigation.setState({ settingsHost })}
          />
        )}
        <Machine key={host} value={host}>
          {host !== undefined && <SettingsProblem />}
          <HostLine />
          <OnceReached>
            <Loaded View={section.View} />
          </OnceReached>
        </Machine>
      </Page>
    </Tabs>
  )
}

/** A list that is saved before it has been read would replace what the machine has. */
function Loaded({ View }: { View: ComponentType }) {
  const isKnown = useSettingsStore(({ view }) => view !== undefined)
  return <Boundary>{isKnown && <View />}</Boundary>
}
