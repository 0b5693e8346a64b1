import { useEffect, useRef, useState } from 'react'
import { failureOf } from '../../../shared/errors.ts'
import type { ImportReport } from '../../../shared/model/imports.ts'
import { api, useNotification } from '../../ipc/api.ts'
import { useHost } from '../../ui/machine.ts'

export type Attempt =
  | { stage: 'waiting' }
  | { stage: 'reading'; percent: number }
  | { stage: 'done'; report: ImportReport }
  | { stage: 'failed'; message: string; needsFolder: boolean }

/** Imports files one after another. Once the dialog is closed, no further one starts. */
export function useImports() {
  const host = useHost()
  const [attempts, setAttempts] = useState<ReadonlyMap<string, Attempt>>(new Map())
  const queue = useRef(Promise.resolve())
  const isOpen = useRef(true)
  const set = (file: string, attempt: Attempt) =>
    setAttempts((all) => new Map(all).set(file, attempt))

  useEffect(() => {
    isOpen.current = true
    return () => void (isOpen.current = false)
  }, [])

  useNotification('engine', (event) => {
    if (event.type !== 'import_progress' || event.host !== host) return
    const { file, percent } = event
    // The last of these may be drawn together with the report.
    setAttempts((all) =>
      all.get(file)?.stage === 'reading'
        ? new Map(all).set(file, { stage: 'reading', percent })
        : all,
    )
  })

  async function run(file: string, folder?: string): Promise<void> {
    if (!isOpen.current) return
    set(file, { stage: 'reading', percent: 0 })
    try {
      set(file, { stage: 'done', report: await api.at(host).importHistory({ file, folder }) })
    } catch (error) {
      const { code, message } = failureOf(error)
      set(file, { stage: 'failed', message, needsFolder: code === 'not_found' })
    }
  }

  function start(file: string, folder?: string): void {
    set(file, { stage: 'waiting' })
    queue.current = queue.current.then(() => run(file, folder))
  }

  return { attempts, start }
}
