import { useEffect, useState } from 'react'
import { coalesce } from '../../../shared/coalesce.ts'
import { isLinkFailure, messageOf } from '../../../shared/errors.ts'
import type { SpendingReport } from '../../../shared/model/spending.ts'
import { workspaceKey } from '../../../shared/model/workspaces.ts'
import { api } from '../../ipc/api.ts'
import { useReachedMachines } from '../../stores/hosts.ts'
import { saidOn } from '../../ui/machine.ts'

interface Answer {
  day: string
  report?: SpendingReport
  error?: string
}

/** What all machines have spent, as far as they have answered. A row's `workspace` is its key. */
export function useSpending(day: string) {
  const machines = useReachedMachines()
  const [answers, setAnswers] = useState<ReadonlyMap<string | undefined, Answer>>(new Map())

  useEffect(() => {
    let isWanted = true
    const stops = machines.map((host) => {
      const put = (answer: Answer) => {
        if (isWanted) setAnswers((all) => new Map(all).set(host, answer))
      }
      const read = coalesce(
        async () => put({ day, report: await api.at(host).spendingSince({ day }) }),
        (error) => isLinkFailure(error) || put({ day, error: messageOf(error) }),
      )
      void read()
      return api.on('engine', (event) => {
        const isSpending = event.type === 'changed' && event.topic === 'spending'
        if (isSpending && event.host === host) void read()
      })
    })
    return () => {
      isWanted = false
      for (const stop of stops) stop()
    }
  }, [day, machines])

  const current = [...answers].filter(
    ([host, answer]) => answer.day === day && machines.includes(host),
  )
  const rows = current.flatMap(([host, { report }]) =>
    (report?.rows ?? []).map((row) => ({
      ...row,
      workspace: workspaceKey({ path: row.workspace, host }),
    })),
  )
  const sessions = current
    .flatMap(([, { report }]) => report?.sessions ?? [])
    .sort((a, b) => b.costUsd - a.costUsd)
  return {
    data: current.some(([, { report }]) => report) ? { rows, sessions } : undefined,
    awaited: machines.filter((host) => host !== undefined && answers.get(host)?.day !== day),
    errors: current.flatMap(([host, { error }]) => (error ? [saidOn(host, error)] : [])),
  }
}
