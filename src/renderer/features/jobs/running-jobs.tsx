/** What is running, where the person sees it without looking for it: the header and the sidebar. */

import { Activity } from 'lucide-react'
import { useEffect } from 'react'
import { create } from 'zustand'
import { useShallow } from 'zustand/shallow'
import { coalesce } from '../../../shared/coalesce.ts'
import type { Job } from '../../../shared/model/jobs.ts'
import { oneLine, plural } from '../../../shared/text.ts'
import { api } from '../../ipc/api.ts'
import { openInspector } from '../../stores/navigation.ts'
import { Button } from '../../ui/button.tsx'
import { ExternalLink } from '../../ui/external-link.tsx'
import { Machine } from '../../ui/machine.ts'
import { showError } from '../../ui/toast.tsx'
import styles from './jobs.module.css'

/** The rest are in the Jobs tab. */
const SHOWN_ADDRESSES = 2

const useAllRunning = create<{ jobs: Job[] }>(() => ({ jobs: [] }))

const load = coalesce(
  async () => useAllRunning.setState({ jobs: await api.listRunningJobs() }),
  showError,
)
let isWanted = false

api.on('engine', (event) => {
  if (isWanted && event.type === 'changed' && event.topic === 'jobs') void load()
})

function useRunning(sessionId: string): Job[] {
  useEffect(() => {
    if (!isWanted) void load()
    isWanted = true
  }, [])
  return useAllRunning(useShallow(({ jobs }) => jobs.filter((job) => job.sessionId === sessionId)))
}

const commandsOf = (jobs: readonly Job[]) =>
  jobs.map(({ command }) => oneLine(command, 80)).join('\n')

export function Addresses({ of: jobs, most }: { of: readonly Job[]; most?: number }) {
  const addresses = [...new Set(jobs.flatMap((job) => job.addresses))].slice(0, most)
  return (
    <Machine value={jobs[0]?.host}>
      {addresses.map((address) => (
        <ExternalLink key={address} href={address}>
          {new URL(address).host}
        </ExternalLink>
      ))}
    </Machine>
  )
}

export function JobsInHeader({ sessionId }: { sessionId: string }) {
  const jobs = useRunning(sessionId)
  if (jobs.length === 0) return null
  return (
    <div className={styles.inHeader}>
      <Button
        variant="ghost"
        size="small"
        icon={Activity}
        title={commandsOf(jobs)}
        onClick={() => openInspector('jobs')}
      >
        {plural(jobs.length, 'job')}
      </Button>
      <Addresses of={jobs} most={SHOWN_ADDRESSES} />
    </div>
  )
}

export function JobsInRow({ sessionId }: { sessionId: string }) {
  const jobs = useRunning(sessionId)
  if (jobs.length === 0) return null
  return (
    <div className={styles.inRow}>
      <Activity aria-hidden />
      <span title={commandsOf(jobs)}>{plural(jobs.length, 'job')}</span>
      <Addresses of={jobs} most={1} />
    </div>
  )
}
