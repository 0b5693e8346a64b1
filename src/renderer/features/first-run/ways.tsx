import { ChevronRight, KeyRound, type LucideIcon, Play, Server } from 'lucide-react'
import { type ReactNode, useState } from 'react'
import { runCommand } from '../../stores/commands.ts'
import styles from './first-run.module.css'
import { KeyForm, ServerForm } from './forms.tsx'

/** The three ways to a model. */
export function Ways() {
  const [open, setOpen] = useState<'key' | 'server' | null>(null)
  const disclose = (way: 'key' | 'server') => ({
    expanded: open === way,
    onClick: () => setOpen(open === way ? null : way),
  })
  return (
    <div className={styles.ways}>
      <Way icon={KeyRound} title="Use an Anthropic key" {...disclose('key')}>
        Work with Claude, on your own account.
      </Way>
      {open === 'key' && <KeyForm />}
      <Way icon={Server} title="Use a local or compatible server" {...disclose('server')}>
        llama.cpp, Ollama, LM Studio, OpenRouter and others.
      </Way>
      {open === 'server' && <ServerForm />}
      <DemoWay />
    </div>
  )
}

export const DemoWay = () => (
  <Way icon={Play} title="Try the demo" onClick={() => runCommand('runDemo')}>
    A scripted model fixes a failing test. No key, no network.
  </Way>
)

interface WayProps {
  icon: LucideIcon
  title: string
  expanded?: boolean
  onClick: () => void
  children: ReactNode
}

export function Way({ icon: Icon, title, expanded, onClick, children }: WayProps) {
  return (
    <button type="button" className={styles.way} aria-expanded={expanded} onClick={onClick}>
      <span className={styles.icon}>
        <Icon aria-hidden />
      </span>
      <span>
        <strong>{title}</strong>
        {children}
      </span>
      <ChevronRight aria-hidden />
    </button>
  )
}
