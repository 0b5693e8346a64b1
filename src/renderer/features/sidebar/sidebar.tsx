import {
  ChartColumn,
  ChevronDown,
  FolderPlus,
  LayoutList,
  type LucideIcon,
  Play,
  Search,
  Server,
  Settings,
  SquarePen,
} from 'lucide-react'
import { COMMANDS } from '../../../shared/commands.ts'
import type { WorkspaceId } from '../../../shared/model/workspaces.ts'
import { runCommand } from '../../stores/commands.ts'
import { useHosts } from '../../stores/hosts.ts'
import { openSettings, type Screen, useNavigation } from '../../stores/navigation.ts'
import { useSessionList } from '../../stores/sessions.ts'
import { Button, IconButton } from '../../ui/button.tsx'
import { Menu, MenuItem, MenuSeparator } from '../../ui/menu.tsx'
import { Badge } from '../../ui/status.tsx'
import { showError } from '../../ui/toast.tsx'
import { addFolder, currentWorkspace } from '../sessions/actions.tsx'
import { isInterrupted } from '../../../shared/model/standing.ts'
import { NEW_SESSION_CHOICES } from './new-session-choices.ts'
import { SessionList } from './session-list.tsx'
import styles from './sidebar.module.css'

export function Sidebar() {
  const shownId = useNavigation((state) => (state.screen ? null : state.sessionId))
  return (
    <nav className={styles.sidebar} aria-label="Sessions">
      <div className={styles.top}>
        <NewSession />
        <Place screen="overview" icon={LayoutList} label="Overview" />
        <Place screen="search" icon={Search} label="Search" />
      </div>
      <SessionList shownId={shownId} />
      <ResumeAll shownId={shownId} />
      <div className={styles.bottom}>
        <Button variant="ghost" icon={FolderPlus} onClick={() => runCommand('addFolder')}>
          Open folder
        </Button>
        <Hosts />
        <IconButton
          icon={ChartColumn}
          label={COMMANDS.cost.label}
          onClick={() => runCommand('cost')}
        />
        <IconButton
          icon={Settings}
          label="Settings"
          keys={COMMANDS.settings.keys}
          onClick={() => runCommand('settings')}
        />
      </div>
    </nav>
  )
}

function Hosts() {
  const hosts = useHosts()
  const add = () => runCommand('addHost')
  if (hosts.length === 0) return <IconButton icon={Server} label="Add a host" onClick={add} />
  return (
    <Menu trigger={<IconButton icon={Server} label="Hosts" />} align="start">
      {hosts.map(({ name }) => (
        <MenuItem key={name} icon={FolderPlus} onSelect={() => addFolder(name).catch(showError)}>
          Open a folder on {name}…
        </MenuItem>
      ))}
      <MenuSeparator />
      <MenuItem icon={Server} onSelect={add}>
        {COMMANDS.addHost.label}
      </MenuItem>
      <MenuItem icon={Settings} onSelect={() => openSettings('hosts')}>
        Manage hosts
      </MenuItem>
    </Menu>
  )
}

function NewSession() {
  const hasWorkspace = useSessionList(({ workspaces }) => workspaces.length > 0)
  const choose = async (start: (workspace: WorkspaceId) => Promise<unknown>) => {
    const workspace = currentWorkspace()
    await (workspace ? start(workspace) : runCommand('addFolder'))
  }
  return (
    <div className={styles.newSession}>
      <Button icon={SquarePen} onClick={() => runCommand('newSession')}>
        New session
      </Button>
      {hasWorkspace && (
        <Menu
          trigger={
            <IconButton variant="secondary" icon={ChevronDown} label="Other ways to start" />
          }
        >
          {NEW_SESSION_CHOICES.map(({ label, icon, start }) => (
            <MenuItem key={label} icon={icon} onSelect={() => choose(start).catch(showError)}>
              {label}
            </MenuItem>
          ))}
          <MenuItem icon={FolderPlus} onSelect={() => runCommand('addFolder')}>
            In another folder…
          </MenuItem>
          <MenuItem icon={Play} onSelect={() => runCommand('runDemo')}>
            {COMMANDS.runDemo.label}
          </MenuItem>
        </Menu>
      )}
    </div>
  )
}

function Place({ screen, icon, label }: { screen: Screen; icon: LucideIcon; label: string }) {
  const current = useNavigation((state) => state.screen === screen)
  return (
    <Button
      variant="ghost"
      className={styles.place}
      icon={icon}
      aria-current={current ? 'page' : undefined}
      onClick={() => runCommand(screen)}
    >
      {label}
      {screen === 'overview' && <WaitingCount />}
    </Button>
  )
}

function WaitingCount() {
  const count = useSessionList(
    ({ sessions }) =>
      [...sessions.values()].filter(({ archived, state }) => !archived && 'ask' in state).length,
  )
  return count > 0 && <Badge tone="warning">{count} waiting</Badge>
}

/** Shown only when it would do more than the open transcript's own Resume. */
function ResumeAll({ shownId }: { shownId: string | null }) {
  const sessions = useSessionList((state) => state.sessions)
  const interrupted = [...sessions.values()].filter(isInterrupted)
  if (interrupted.every(({ id }) => id === shownId)) return null
  return (
    <div className={styles.interrupted}>
      <span>{interrupted.length} interrupted</span>
      <Button size="small" variant="primary" onClick={() => runCommand('resumeAll')}>
        Resume all
      </Button>
    </div>
  )
}
