import { Command } from 'cmdk'
import { useState } from 'react'
import { byRecency } from '../../shared/model/session.ts'
import { COMMAND_IDS, COMMANDS } from '../../shared/commands.ts'
import { addFolder, currentWorkspace } from '../features/sessions/actions.tsx'
import { NEW_SESSION_CHOICES } from '../features/sidebar/new-session-choices.ts'
import { api } from '../ipc/api.ts'
import { runCommand, useHandlers } from '../stores/commands.ts'
import { useHosts } from '../stores/hosts.ts'
import { openInspector, openSession, openSettings, useNavigation } from '../stores/navigation.ts'
import { titleOf, useSessionList, workspaceNameOf } from '../stores/sessions.ts'
import { Dialog } from '../ui/dialog.tsx'
import { showOverlay } from '../ui/overlays.tsx'
import { showError } from '../ui/toast.tsx'
import { Shortcut } from '../ui/tooltip.tsx'
import { INSPECTOR_TABS, SETTINGS_SECTIONS } from './slots.ts'
import styles from './palette.module.css'

interface Choice {
  id: string
  label: string
  detail?: string
  keys?: string
  run: () => unknown
}

const MAX_SHOWN = 80

export const showPalette = (): void => showOverlay((close) => <Palette close={close} />)

function Palette({ close }: { close: () => void }) {
  const [query, setQuery] = useState('')
  const [groups] = useState(() => ({ Actions: actions(), Sessions: sessions() }))
  const choose = ({ run }: Choice) => {
    close()
    // After the dialog has let go of the focus, which the action may want.
    setTimeout(() => void Promise.resolve(run()).catch(showError))
  }
  return (
    <Dialog title="Command palette" size="bare" onClose={close}>
      <Command label="Action or session" shouldFilter={false} loop vimBindings={false}>
        <Command.Input
          className={styles.input}
          placeholder="Type an action or a session’s name"
          value={query}
          onValueChange={setQuery}
        />
        <Command.List className={styles.list}>
          <Command.Empty className={styles.empty}>Nothing has that name.</Command.Empty>
          {Object.entries(groups).map(([heading, all]) => (
            <Group key={heading} heading={heading} choices={matching(all, query)} choose={choose} />
          ))}
        </Command.List>
      </Command>
    </Dialog>
  )
}

function Group(props: { heading: string; choices: Choice[]; choose: (choice: Choice) => void }) {
  const { heading, choices, choose } = props
  if (choices.length === 0) return null
  return (
    <Command.Group heading={heading}>
      {choices.map((choice) => (
        <Command.Item key={choice.id} value={choice.id} onSelect={() => choose(choice)}>
          <span className={styles.label}>{choice.label}</span>
          {choice.detail && <span className={styles.detail}>{choice.detail}</span>}
          {choice.keys && <Shortcut keys={choice.keys} />}
        </Command.Item>
      ))}
    </Command.Group>
  )
}

const fold = (text: string) => text.normalize('NFD').replace(/\p{M}/gu, '').toLowerCase()

/** Those that hold every word of the query, the ones that start with it first. */
function matching(choices: Choice[], query: string): Choice[] {
  const wanted = fold(query).trim()
  const words = wanted.split(/\s+/)
  const leads = ({ label }: Choice) => Number(fold(label).startsWith(wanted))
  return choices
    .filter(({ label, detail = '' }) => {
      const text = fold(`${label} ${detail}`)
      return words.every((word) => text.includes(word))
    })
    .sort((a, b) => leads(b) - leads(a))
    .slice(0, MAX_SHOWN)
}

function actions(): Choice[] {
  const available = useHandlers.getState()
  const workspace = currentWorkspace()
  const tabs = useNavigation.getState().sessionId === null ? [] : INSPECTOR_TABS
  const named = (label: string, run: () => unknown) => ({ id: label, label, run })
  return [
    ...COMMAND_IDS.filter((id) => id !== 'palette' && available.has(id)).map((id) => ({
      ...COMMANDS[id],
      id,
      run: () => runCommand(id),
    })),
    ...(workspace
      ? NEW_SESSION_CHOICES.map(({ label, start }) => named(label, () => start(workspace)))
      : []),
    ...useHosts
      .getState()
      .map(({ name }) => named(`Open a folder on ${name}…`, () => addFolder(name))),
    ...tabs.map(({ id, label }) => named(`Inspector: ${label}`, () => openInspector(id))),
    ...SETTINGS_SECTIONS.map(({ id, label }) =>
      named(`Settings: ${label}`, () => openSettings(id)),
    ),
    ...['system', 'light', 'dark'].map((theme) =>
      named(`Theme: ${theme}`, () => api.saveSetting({ key: 'theme', value: theme })),
    ),
  ]
}

function sessions(): Choice[] {
  const list = useSessionList.getState()
  const heads = [...list.sessions.values()].filter(({ child }) => !child)
  return heads.sort(byRecency).map((session) => ({
    id: session.id,
    label: titleOf(session),
    detail: `${workspaceNameOf(session, list.workspaces) ?? ''}${session.archived ? ' (archived)' : ''}`,
    run: () => openSession(session.id),
  }))
}
