import { FolderOpen, Import, Server } from 'lucide-react'
import icon from '../../../../build/icon.svg'
import { runCommand } from '../../stores/commands.ts'
import { useHosts } from '../../stores/hosts.ts'
import { useSettingsStore } from '../../stores/settings.ts'
import { useHost } from '../../ui/machine.ts'
import { showError } from '../../ui/toast.tsx'
import { addFolder } from '../sessions/actions.tsx'
import { AutoChoice } from './auto-choice.tsx'
import styles from './first-run.module.css'
import { DemoWay, Way, Ways } from './ways.tsx'

/** What shows in place of a conversation: first the ways to a model, then the way to a project. */
export function Welcome() {
  const ready = useSettingsStore(({ access }) => access?.ready)
  const host = useHost()
  if (host !== undefined) return <HostWelcome host={host} />
  return (
    <div className={styles.welcome}>
      <div>
        <img src={icon} alt="" width={56} height={56} />
        <h2>{ready ? 'Choose a project' : 'Welcome to Reprise'}</h2>
        <p>
          {ready
            ? 'Agents read, edit and test in a folder that you open.'
            : 'Coding agents that pick up where they were cut off. First, choose a model.'}
        </p>
        {ready ? (
          <div className={styles.ways}>
            <Way icon={FolderOpen} title="Open a folder" onClick={() => runCommand('addFolder')}>
              Any project on this machine, with or without git.
            </Way>
            <DemoWay />
          </div>
        ) : (
          <Ways />
        )}
        <div className={styles.ways}>
          <Way icon={Import} title="Import…" onClick={() => runCommand('import')}>
            Go on with a session of Claude Code, Codex or pi.
          </Way>
          <HostWays />
        </div>
        <AutoChoice />
      </div>
    </div>
  )
}

function HostWays() {
  const hosts = useHosts()
  if (hosts.length === 0) {
    return (
      <Way icon={Server} title="Add a host…" onClick={() => runCommand('addHost')}>
        Work on another machine over SSH, with its own keys.
      </Way>
    )
  }
  return hosts.map(({ name, destination }) => (
    <Way
      key={name}
      icon={Server}
      title={`Open a folder on ${name}`}
      onClick={() => addFolder(name).catch(showError)}
    >
      Any project at {destination}.
    </Way>
  ))
}

function HostWelcome({ host }: { host: string }) {
  return (
    <div className={styles.welcome}>
      <div>
        <h2>Choose a model for {host}</h2>
        <p>
          It has no key yet, and this machine’s keys stay here. Send it one below, or set
          ANTHROPIC_API_KEY in its login shell and run <code>reprise serve --stop</code> there.
        </p>
        <Ways />
        <AutoChoice />
      </div>
    </div>
  )
}
