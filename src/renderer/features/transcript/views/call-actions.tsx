import { Undo2 } from 'lucide-react'
import { useMemo } from 'react'
import type { CallPlace } from '../../../../shared/model/changes.ts'
import { api } from '../../../ipc/api.ts'
import { Button, IconButton } from '../../../ui/button.tsx'
import { useFiles, useOpener } from '../../../ui/file-links.tsx'
import { Menu, MenuItem } from '../../../ui/menu.tsx'
import { showError } from '../../../ui/toast.tsx'
import { useNow } from '../../../ui/use-now.ts'
import { undoFiles } from '../../rewind/open.tsx'
import { placesOfCall } from '../rows/call-line.ts'
import type { Call } from '../rows/row.ts'
import styles from './call-view.module.css'

/** A quicker command is over before anyone could press the button. */
const SLOW_MS = 2000

interface CallActionsProps {
  sessionId: string
  call: Call
  argument: string
  /** Where it has changed files. */
  step: CallPlace | undefined
}

/** Takes the place of a finished call's time, under the pointer or the focus. */
export function CallActions({ sessionId, call, argument, step }: CallActionsProps) {
  const { use, result } = call
  const places = useMemo(() => placesOfCall({ use, result }, argument), [use, result, argument])
  const { files, open } = useFiles(places)
  const { icon, label } = useOpener()
  const [only] = files
  if (!only && !step) return null
  const opener = { size: 'small', icon, label } as const
  return (
    <span className={styles.actions}>
      {files.length > 1 ? (
        <Menu trigger={<IconButton {...opener} />}>
          {files.map((file) => (
            <MenuItem key={file.path} onSelect={() => open(file)}>
              {file.path}
            </MenuItem>
          ))}
        </Menu>
      ) : (
        only && <IconButton {...opener} onClick={() => open(only)} />
      )}
      {step && (
        <IconButton
          size="small"
          icon={Undo2}
          label="Undo step"
          onClick={() => undoFiles(sessionId, step)}
        />
      )}
    </span>
  )
}

/** Shows beside a command that has been running for a while. */
export function ToBackground({
  since,
  ...call
}: {
  sessionId: string
  callId: string
  since: number
}) {
  if (useNow() - since < SLOW_MS) return null
  return (
    <Button size="small" onClick={() => api.sendToBackground(call).catch(showError)}>
      Send to background
    </Button>
  )
}
