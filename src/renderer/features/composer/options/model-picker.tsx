import { ChevronDown } from 'lucide-react'
import { lazy, Suspense, useState } from 'react'
import type { ModelInfo } from '../../../../shared/model/models.ts'
import { DEMO, type Session, type SessionOptions } from '../../../../shared/model/session.ts'
import { useQuery } from '../../../ipc/use-query.ts'
import { Button } from '../../../ui/button.tsx'
import { useHost } from '../../../ui/machine.ts'
import { Popover } from '../../../ui/popover.tsx'
import { Badge } from '../../../ui/status.tsx'
import styles from './options.module.css'

const ModelList = lazy(() => import('./model-list.tsx'))

export function ModelPicker({ session, name }: { session: Session; name: string }) {
  const [open, setOpen] = useState(false)
  const { provider } = session.options
  if (provider === DEMO) return <Badge tone="warning">Scripted demo</Badge>

  const label = provider ? `${name} · ${provider}` : name
  const trigger = (
    <Button variant="ghost" size="small" className={styles.trigger} aria-label={`Model: ${label}`}>
      <span>{label}</span>
      <ChevronDown aria-hidden />
    </Button>
  )
  return (
    <Popover trigger={trigger} label="Models" align="start" open={open} onOpenChange={setOpen}>
      <div className={styles.models}>
        <Suspense>
          <ModelList session={session} onDone={() => setOpen(false)} />
        </Suspense>
      </div>
    </Popover>
  )
}

export function useModel({ model, provider }: SessionOptions): ModelInfo | undefined {
  const host = useHost()
  return useQuery('describeModel', { model, provider }, { topics: ['settings'], host }).data
}
