import { useState } from 'react'
import { AGENT_NAMES, describeImport, type FoundHistory } from '../../../shared/model/imports.ts'
import { api } from '../../ipc/api.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { useShortPath } from '../../stores/greeting.ts'
import { openSession } from '../../stores/navigation.ts'
import { useTyped } from '../../stores/typed.ts'
import { Button } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { Input } from '../../ui/fields.tsx'
import { fileName, formatBytes, formatTime } from '../../ui/format.ts'
import { Machine, useHost } from '../../ui/machine.ts'
import { Callout, Spinner } from '../../ui/status.tsx'
import { showError } from '../../ui/toast.tsx'
import { chooseFolder } from '../hosts/actions.tsx'
import { MachinePicker } from '../hosts/machine-picker.tsx'
import styles from './import.module.css'
import { type Attempt, useImports } from './use-imports.ts'

const MAX_SHOWN = 100

/** A machine imports its own histories, whose folders are there too. */
export default function ImportDialog({ onClose }: { onClose: () => void }) {
  const [host, setHost] = useState<string>()
  return (
    <Machine key={host} value={host}>
      <Histories onHost={setHost} onClose={onClose} />
    </Machine>
  )
}

function Histories(props: { onHost: (host: string | undefined) => void; onClose: () => void }) {
  const { onHost, onClose } = props
  const host = useHost()
  const { data: found, error } = useQuery('listHistories', {}, { host })
  const { attempts, start } = useImports()
  const filter = useTyped({ field: 'import-filter' })
  const matching = (found ?? []).filter((history) => matches(history, filter.text))
  const pending = matching.filter(
    ({ file, status }) => status !== 'imported' && !attempts.has(file),
  )
  const chosen = [...attempts.keys()].filter((file) => !found?.some((it) => it.file === file))

  function open(sessionId: string): void {
    openSession(sessionId)
    onClose()
  }

  async function chooseFiles(): Promise<void> {
    const files = await api.chooseHistories()
    if (files.length > 0) filter.clear()
    for (const file of files) start(file)
  }

  // The oldest goes first, so that the sidebar has them in their own order.
  const importAll = () => pending.toReversed().forEach(({ file }) => start(file))

  const rowOf = (file: string, history?: FoundHistory) => (
    <Row key={file} {...{ file, history, start, open }} attempt={attempts.get(file)} />
  )

  return (
    <Dialog
      title="Import sessions"
      description="Go on here with a session of Claude Code, Codex or pi. Their own files are only read."
      size="wide"
      onClose={onClose}
      actions={
        <>
          {host === undefined && (
            <Button className={styles.choose} onClick={() => chooseFiles().catch(showError)}>
              Choose a file…
            </Button>
          )}
          <Button onClick={onClose}>Close</Button>
          {pending.length > 1 && (
            <Button variant="primary" onClick={importAll}>
              Import all {pending.length}
            </Button>
          )}
        </>
      }
    >
      <MachinePicker label="Sessions on" host={host} onChange={onHost} />
      {error && <Callout tone="danger">{error}</Callout>}
      {!found && !error && (
        <output className={styles.note}>
          <Spinner /> Looking for sessions…
        </output>
      )}
      {found?.length === 0 && chosen.length === 0 && (
        <Callout>
          None was found in the usual places.
          {host === undefined && ' Choose a session’s .jsonl file.'}
        </Callout>
      )}
      {found && found.length > 0 && (
        <Input aria-label="Filter" placeholder="Filter by title, folder or agent" typed={filter} />
      )}
      {chosen.length + matching.length > 0 && (
        <ul className={styles.list} aria-label="Sessions of other agents">
          {chosen.map((file) => rowOf(file))}
          {matching.slice(0, MAX_SHOWN).map((history) => rowOf(history.file, history))}
        </ul>
      )}
      {matching.length === 0 && Boolean(found?.length) && (
        <p className={styles.note}>None matches. Try other words.</p>
      )}
      {matching.length > MAX_SHOWN && (
        <p className={styles.note}>
          These are the latest {MAX_SHOWN} of {matching.length}. Filter to find an older one.
        </p>
      )}
    </Dialog>
  )
}

function matches({ title, folder, agent }: FoundHistory, filter: string): boolean {
  const text = `${title} ${folder ?? ''} ${AGENT_NAMES[agent]}`.toLowerCase()
  return filter
    .toLowerCase()
    .split(/\s+/)
    .every((word) => text.includes(word))
}

interface RowProps {
  file: string
  /** Absent for a file that the person chose. */
  history: FoundHistory | undefined
  attempt: Attempt | undefined
  start: (file: string, folder?: string) => void
  open: (sessionId: string) => void
}

function Row(props: RowProps) {
  const { file, history, attempt } = props
  const report = attempt?.stage === 'done' ? attempt.report : undefined
  const place = useShortPath(history?.folder ?? file)
  const title = history?.title ?? report?.title ?? fileName(file)
  const facts = history
    ? [AGENT_NAMES[history.agent], formatTime(history.modifiedAt), formatBytes(history.bytes)]
    : []
  return (
    <li className={styles.row}>
      <div>
        <strong dir="auto">{title}</strong>
        <span title={file}>{[...facts, place].join(' · ')}</span>
        {report && (
          <output>
            {describeImport(report)}
            {report.lostFolder && ' Its folder is gone: open the session to locate it.'}
          </output>
        )}
        {attempt?.stage === 'failed' && (
          <p role="alert" className={styles.fault}>
            {attempt.message}
          </p>
        )}
      </div>
      <RowAction {...props} title={title} />
    </li>
  )
}

function RowAction({ file, history, attempt, start, open, title }: RowProps & { title: string }) {
  const button = (label: string, onClick: () => unknown) => (
    <Button size="small" aria-label={`${label}: ${title}`} onClick={onClick}>
      {label}
    </Button>
  )
  const host = useHost()
  const locate = () => chooseFolder(host).then((folder) => folder && start(file, folder), showError)

  switch (attempt?.stage) {
    case 'waiting':
      return <span className={styles.note}>Waiting</span>
    case 'reading':
      return (
        <span className={styles.note}>
          <progress aria-label={`Importing ${title}`} max={100} value={attempt.percent} />
          {attempt.percent}%
        </span>
      )
    case 'done':
      return button('Open', () => open(attempt.report.sessionId))
    case 'failed':
      return attempt.needsFolder
        ? button('Choose folder…', locate)
        : button('Try again', () => start(file))
    case undefined: {
      const { status, sessionId } = history ?? {}
      if (status === 'imported' && sessionId) return button('Open', () => open(sessionId))
      return button(status === 'behind' ? 'Update' : 'Import', () => start(file))
    }
  }
}
