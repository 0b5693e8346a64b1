/** The ways into the rewind, edit and fork dialogs, which load at first use. */

import { lazy } from 'react'
import type { CallPlace, RewindPoint } from '../../../shared/model/changes.ts'
import type { Entry, UserMessage } from '../../../shared/model/entries.ts'
import { api } from '../../ipc/api.ts'
import { hostOf } from '../../stores/sessions.ts'
import { showOverlay } from '../../ui/overlays.tsx'
import { showError, toast } from '../../ui/toast.tsx'
import { describeDone } from './words.ts'

const RewindDialog = lazy(() => import('./rewind-dialog.tsx'))
const EditDialog = lazy(() => import('./edit-dialog.tsx'))
const ForkDialog = lazy(() => import('./fork-dialog.tsx'))

function offerUndo(sessionId: string, done: string, back: RewindPoint): void {
  const run = () => ('position' in back ? previewUndo(sessionId, back) : undoFiles(sessionId, back))
  toast(done, { action: { label: 'Undo', run } })
}

function showRewind(sessionId: string, point: RewindPoint, entry?: Entry): void {
  showOverlay(
    (close) => (
      <RewindDialog
        sessionId={sessionId}
        point={point}
        entry={entry}
        onDone={(done, back) => offerUndo(sessionId, done, back)}
        onClose={close}
      />
    ),
    hostOf(sessionId),
  )
}

export const openRewind = (sessionId: string, entry: Entry): void =>
  showRewind(sessionId, { position: entry.position }, entry)

/** Shows what undoing a rewind, a revert or a call would do, and asks. */
export const previewUndo = (sessionId: string, point: RewindPoint): void =>
  showRewind(sessionId, point)

/** Undoes at once what goes back whole and touches only files. Anything else is shown first. */
export function undoFiles(sessionId: string, point: CallPlace | { step: number }): void {
  async function undo(): Promise<void> {
    const preview = await api.previewRewind({ sessionId, point })
    const isPlain =
      preview.type === 'files' &&
      preview.notes.length === 0 &&
      preview.files.length === preview.total &&
      preview.files.every(({ doubt, fixed }) => !doubt && !fixed)
    if (!isPlain) return previewUndo(sessionId, point)
    if (preview.total === 0) return toast('Those changes are no longer in the files.')
    const back = await api.rewind({
      sessionId,
      point,
      choice: { scope: 'files', version: preview.version },
    })
    offerUndo(sessionId, describeDone(point, 'files', false), back)
  }
  undo().catch(showError)
}

export function openEditMessage(sessionId: string, entry: Entry<UserMessage>): void {
  showOverlay((close) => <EditDialog sessionId={sessionId} entry={entry} onClose={close} />)
}

export function openFork(sessionId: string, entry: Entry): void {
  showOverlay(
    (close) => <ForkDialog sessionId={sessionId} entry={entry} onClose={close} />,
    hostOf(sessionId),
  )
}
