import { ChevronRight, Cloud, KeyRound, type LucideIcon, Play, Server } from 'lucide-react'
import { lazy, type ReactNode, Suspense, useState } from 'react'
import { runCommand } from '../../stores/commands.ts'
import { useHost } from '../../ui/machine.ts'
import { KeyForm } from '../providers/key-form.tsx'
import styles from './first-run.module.css'

const NewProvider = lazy(() => import('../providers/new-provider.tsx'))

type Kind = 'key' | 'hosted' | 'local'

/** The ways to a model. */
export function Ways() {
  const host = useHost()
  const [open, setOpen] = useState<Kind | null>(null)
  const disclose = (way: Kind) => ({
    expanded: open === way,
    onClick: () => setOpen(open === way ? null : way),
  })
  const form = (way: Kind) =>
    open === way && (
      <div className={styles.form}>
        <Suspense>{way === 'key' ? <KeyForm /> : <NewProvider among={way} />}</Suspense>
      </div>
    )
  return (
    <div className={styles.ways}>
      <Way icon={KeyRound} title="Use an Anthropic key" {...disclose('key')}>
        Work with Claude, on your own account.
      </Way>
      {form('key')}
      <Way icon={Cloud} title="Use another provider" {...disclose('hosted')}>
        OpenAI, Gemini, OpenRouter or DeepSeek.
      </Way>
      {form('hosted')}
      <Way icon={Server} title="Use a local or compatible server" {...disclose('local')}>
        Ollama, LM Studio, llama.cpp, or any other address.
      </Way>
      {form('local')}
      {host === undefined && <DemoWay />}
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
