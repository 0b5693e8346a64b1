import { useId } from 'react'
import { useHosts } from '../../stores/hosts.ts'
import { Select } from '../../ui/fields.tsx'
import styles from './hosts.module.css'

interface Props {
  label: string
  host: string | undefined
  onChange: (host: string | undefined) => void
}

/** Shows only where there is a choice. */
export function MachinePicker({ label, host, onChange }: Props) {
  const id = useId()
  const hosts = useHosts()
  if (hosts.length === 0) return null
  const options = [
    { value: '', label: 'This machine' },
    ...hosts.map(({ name }) => ({ value: name, label: name })),
  ]
  return (
    <div className={styles.picker}>
      <label htmlFor={id}>{label}</label>
      <Select
        id={id}
        value={host ?? ''}
        options={options}
        onChange={(name) => onChange(name || undefined)}
      />
    </div>
  )
}
