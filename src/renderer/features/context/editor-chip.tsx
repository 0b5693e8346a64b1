import { Eye, EyeOff } from 'lucide-react'
import type { EditorStatus, EditorView } from '../../../shared/model/context.ts'
import { oneLine, plural } from '../../../shared/text.ts'
import { api } from '../../ipc/api.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { useSessionList } from '../../stores/sessions.ts'
import { useSettings } from '../../stores/settings.ts'
import { Button } from '../../ui/button.tsx'
import { classes } from '../../ui/classes.ts'
import { fileName } from '../../ui/format.ts'
import { useHost } from '../../ui/machine.ts'
import { showError } from '../../ui/toast.tsx'
import { Tooltip } from '../../ui/tooltip.tsx'
import styles from './context.module.css'

export function EditorChip({ sessionId }: { sessionId: string }) {
  const workspace = useSessionList(({ sessions }) => sessions.get(sessionId)?.workspace)
  return useSettings()?.ideMode && workspace ? (
    <Chip sessionId={sessionId} workspace={workspace} />
  ) : null
}

function Chip({ sessionId, workspace }: { sessionId: string; workspace: string }) {
  const sharing = useSessionList(({ sessions }) => sessions.get(sessionId)?.options.shareEditor)
  const host = useHost()
  const { data } = useQuery('editorStatus', { workspace }, { topics: ['editor'], host })
  if (data === undefined) return null
  const toggle = () =>
    api.updateSession({ sessionId, options: { shareEditor: !sharing } }).catch(showError)
  const summary = data ? summarise(data.view) : 'No editor found'
  return (
    <Tooltip
      label={
        <span className={styles.tip}>
          {sharing ? explain(data) : 'Not shared. Click to share it with the agent.'}
        </span>
      }
    >
      <Button
        size="small"
        variant="ghost"
        icon={sharing ? Eye : EyeOff}
        className={styles.chip}
        aria-label={`Share editor context: ${summary}`}
        aria-pressed={sharing}
        onClick={toggle}
      >
        <span className={classes(styles.name, !sharing && styles.off)}>{summary}</span>
      </Button>
    </Tooltip>
  )
}

function summarise({ active, openFiles }: EditorView): string {
  if (!active) return plural(openFiles.length, 'open file')
  const selectedLines = active.selection?.text.replace(/\n$/, '').split('\n').length
  return [
    fileName(active.path) + (active.cursor ? `:${active.cursor.line}` : ''),
    selectedLines && `${plural(selectedLines, 'line')} selected`,
    openFiles.length > 1 && `${openFiles.length - 1} more open`,
  ]
    .filter(Boolean)
    .join(' · ')
}

function explain(status: EditorStatus | null): string {
  if (!status) return 'Open this folder in an editor that has a Gemini CLI companion extension.'
  const { active, openFiles } = status.view
  const selection = active?.selection ? [`Selection: ${oneLine(active.selection.text, 160)}`] : []
  return [`Shared from ${status.editor}. Click to turn it off.`, ...openFiles, ...selection].join(
    '\n',
  )
}
