import { storedUrl } from '../../../../shared/addresses.ts'
import type { ImageBlock } from '../../../../shared/model/blocks.ts'
import { Button } from '../../../ui/button.tsx'
import { Dialog } from '../../../ui/dialog.tsx'
import { useHost } from '../../../ui/machine.ts'
import { showOverlay } from '../../../ui/overlays.tsx'
import styles from './message-view.module.css'

const BOX = { width: 320, height: 200 }

/** Its size is set ahead of loading, so that no row moves when the image arrives. */
export function Thumbnail({ image }: { image: ImageBlock }) {
  const { file, name, width, height } = image
  const source = storedUrl(file, useHost())
  const scale = Math.min(1, BOX.width / width, BOX.height / height)
  const enlarge = () =>
    showOverlay((close) => (
      <Dialog
        title={name}
        size="wide"
        actions={<Button onClick={close}>Close</Button>}
        onClose={close}
      >
        <img className={styles.enlarged} src={source} alt={name} />
      </Dialog>
    ))
  return (
    <button type="button" className={styles.thumbnail} onClick={enlarge}>
      <img
        src={source}
        alt={name}
        width={Math.ceil(width * scale)}
        height={Math.ceil(height * scale)}
        loading="lazy"
        decoding="async"
      />
    </button>
  )
}
