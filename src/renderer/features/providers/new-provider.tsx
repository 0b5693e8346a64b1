import { useId } from 'react'
import { ANTHROPIC, PRESETS } from '../../../shared/model/providers.ts'
import { useMachineTyped } from '../../stores/machine-typed.ts'
import { KeyForm } from './key-form.tsx'
import { ProviderForm } from './provider-form.tsx'
import styles from './providers.module.css'

const OTHER = { id: 'other', label: 'Other' }
const HOSTED = PRESETS.filter((preset) => preset.apiKeyEnv)
const LOCAL = PRESETS.filter((preset) => !preset.apiKeyEnv)

const CHOICES = {
  hosted: HOSTED,
  local: [...LOCAL, OTHER],
  all: [{ id: ANTHROPIC, label: 'Anthropic' }, ...HOSTED, ...LOCAL, OTHER],
}

interface Props {
  among: keyof typeof CHOICES
  /** The name of one that was removed, and is wanted back. */
  name?: string
  onClose?: () => void
}

/** The presets, above the form of the chosen one. */
export default function NewProvider({ among, name, onClose }: Props) {
  const group = useId()
  const choices = CHOICES[among]
  const first = choices.find(({ id }) => id === name) ?? (among === 'hosted' ? choices[0] : OTHER)
  const chosen = useMachineTyped({ field: `preset:${among}:${name ?? ''}` }, first?.id)
  const close =
    onClose &&
    (() => {
      chosen.clear()
      onClose()
    })
  const preset = PRESETS.find(({ id }) => id === chosen.text)
  return (
    <>
      <fieldset className={styles.presets} aria-label="Kind of provider">
        {choices.map(({ id, label }) => (
          <label key={id}>
            <input
              type="radio"
              name={group}
              checked={id === chosen.text}
              onChange={() => chosen.set(id)}
            />
            {label}
          </label>
        ))}
      </fieldset>
      {chosen.text === ANTHROPIC ? (
        <KeyForm onClose={close} />
      ) : (
        <ProviderForm key={chosen.text} name={name} preset={preset} onClose={close} />
      )}
    </>
  )
}
