import { useSettingsStore } from '../../stores/settings.ts'
import { Machine, useHost } from '../../ui/machine.ts'
import { Card, Section } from '../../ui/page.tsx'
import { Callout } from '../../ui/status.tsx'
import { ChoiceSetting, SwitchSetting, TextSetting } from './controls.tsx'
import { SettingsFileButton } from './file-button.tsx'

const THEMES = [
  { value: 'system', label: 'Match the system' },
  { value: 'light', label: 'Light' },
  { value: 'dark', label: 'Dark' },
]

export default function GeneralSettings() {
  const host = useHost()
  const warnings = useSettingsStore(({ view }) => view?.warnings)
  return (
    <>
      {warnings?.map((warning) => (
        <Callout key={warning} tone="warning">
          {warning}
        </Callout>
      ))}
      {host === undefined ? (
        <Section title="This app">
          <Card>
            <AppSettings />
            <EngineSettings />
          </Card>
        </Section>
      ) : (
        <>
          <Section title={`On ${host}`}>
            <Card>
              <EngineSettings />
            </Card>
          </Section>
          <Section
            title="This app"
            description="These are this machine’s, whichever is chosen above."
          >
            <Card>
              <Machine value={undefined}>
                <AppSettings />
              </Machine>
            </Card>
          </Section>
        </>
      )}
      <Section
        title={host === undefined ? 'settings.json' : `settings.json on ${host}`}
        description="These screens write to it and keep your comments. The command line reads the same file."
        action={<SettingsFileButton />}
      />
    </>
  )
}

const AppSettings = () => (
  <>
    <ChoiceSetting name="theme" label="Theme" options={THEMES} />
    <SwitchSetting
      name="keepAwake"
      label="Keep the computer awake"
      hint="No idle sleep while a session runs or waits for its server. The screen may still turn off."
    />
    <TextSetting
      name="editor"
      label="Editor"
      hint="The command that opens a file at a line, such as: code --goto {file}:{line}"
      placeholder="Found by itself"
    />
  </>
)

const EngineSettings = () => (
  <>
    <SwitchSetting
      name="resumeOnStart"
      label="Resume at start"
      hint="Sessions that a quit, a crash or sleep cut off go on by themselves."
    />
    <SwitchSetting
      name="ideMode"
      label="Editor context"
      hint="Tell the agent which files are open in your editor."
    />
    <TextSetting
      name="proxy"
      secret
      label="Proxy"
      hint="For every request. Without one, the proxy variables apply."
      placeholder="None"
    />
    <SwitchSetting
      name="debug"
      label="Debug log"
      hint="Writes each request, response and decision to a file, without secrets."
    />
  </>
)
