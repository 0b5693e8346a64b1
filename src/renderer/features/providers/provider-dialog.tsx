import { useState } from 'react'
import { useSettings } from '../../stores/settings.ts'
import { Dialog } from '../../ui/dialog.tsx'
import { useHost } from '../../ui/machine.ts'
import { KeyForm } from './key-form.tsx'
import { providerLabel } from './labels.ts'
import NewProvider from './new-provider.tsx'
import { ProviderForm } from './provider-form.tsx'

interface Props {
  name: string | null | undefined
  onClose: () => void
}

export default function ProviderDialog({ name, onClose }: Props) {
  const host = useHost()
  const providers = useSettings()?.providers ?? {}
  const where = host === undefined ? '' : ` on ${host}`
  // It stays the same dialog while its provider comes to be.
  const [exists] = useState(name === null || (name !== undefined && Object.hasOwn(providers, name)))
  if (name === undefined || !exists) {
    return (
      <Dialog
        title={(name ? `Add ${name} again` : 'Add a provider') + where}
        size="roomy"
        onClose={onClose}
      >
        <NewProvider among="all" name={name ?? undefined} onClose={onClose} />
      </Dialog>
    )
  }
  return (
    <Dialog title={providerLabel(name) + where} size="roomy" onClose={onClose}>
      {name === null ? (
        <KeyForm onClose={onClose} />
      ) : (
        <ProviderForm name={name} onClose={onClose} />
      )}
    </Dialog>
  )
}
