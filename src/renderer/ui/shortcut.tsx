import { formatKeys } from './keys.ts'
import styles from './popup.module.css'

export function Shortcut({ keys }: { keys: string }) {
  return <kbd className={styles.shortcut}>{formatKeys(keys)}</kbd>
}
