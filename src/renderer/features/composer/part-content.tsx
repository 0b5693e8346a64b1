import { Eye, FileText } from 'lucide-react'
import type { ReactNode } from 'react'
import { storedUrl } from '../../../shared/addresses.ts'
import type { Part } from '../../../shared/model/parts.ts'
import { headAndTail, plural } from '../../../shared/text.ts'
import { Button, IconButton } from '../../ui/button.tsx'
import { Dialog } from '../../ui/dialog.tsx'
import { showOverlay } from '../../ui/overlays.tsx'
import type { NamedPart } from './editable-words.tsx'
import { PlayButton } from './voice/play-button.tsx'
import styles from './rows.module.css'

const MAX_PREVIEW_CHARS = 50_000

interface PartContentProps extends NamedPart {
  /** Set for a part that has arrived on a host, and has its image there. */
  host?: string
  children: ReactNode
}

/** A part on one line: what it is, a way to see or hear it, and as `children` its words to edit. */
export function PartContent({ part, name, host, children }: PartContentProps) {
  if (part.type === 'file') {
    return (
      <>
        <FileText aria-hidden />
        <span className={styles.words}>
          {part.name} <span className={styles.muted}>{plural(part.text.length, 'character')}</span>
        </span>
        <IconButton
          size="small"
          icon={Eye}
          label={`Preview ${name}`}
          onClick={() => preview(part)}
        />
      </>
    )
  }
  return (
    <>
      {part.type === 'voice' && <PlayButton file={part.file} durationMs={part.durationMs} />}
      {part.type === 'image' && (
        <button
          type="button"
          className={styles.thumbnail}
          aria-label={`Preview ${name}`}
          onClick={() => preview(part, host)}
        >
          <img src={storedUrl(part.image.file, host)} alt={part.image.name} decoding="async" />
        </button>
      )}
      {children}
    </>
  )
}

function preview(part: Extract<Part, { type: 'image' | 'file' }>, host?: string): void {
  const title = part.type === 'image' ? part.image.name : part.name
  showOverlay((close) => (
    <Dialog
      size="wide"
      title={title}
      actions={<Button onClick={close}>Close</Button>}
      onClose={close}
    >
      {part.type === 'image' ? (
        <img className={styles.preview} src={storedUrl(part.image.file, host)} alt={part.caption} />
      ) : (
        <pre className={styles.preview}>{headAndTail(part.text, MAX_PREVIEW_CHARS)}</pre>
      )}
    </Dialog>
  ))
}
