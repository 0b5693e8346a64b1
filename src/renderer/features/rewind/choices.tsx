import { useId } from 'react'
import styles from './rewind.module.css'

interface ChoicesProps<Value> {
  label: string
  value: Value
  options: readonly { value: Value; label: string; hint?: string; disabled?: boolean }[]
  onChange: (value: Value) => void
}

export function Choices<Value extends string>({
  label,
  value,
  options,
  onChange,
}: ChoicesProps<Value>) {
  const name = useId()
  return (
    <div className={styles.choices} role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value} className={styles.choice}>
          <input
            type="radio"
            name={name}
            checked={option.value === value}
            disabled={option.disabled}
            onChange={() => onChange(option.value)}
          />
          {option.label}
          {option.hint && <small>{option.hint}</small>}
        </label>
      ))}
    </div>
  )
}
