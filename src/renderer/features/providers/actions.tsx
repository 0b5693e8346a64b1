import { lazy } from 'react'
import { showOverlay } from '../../ui/overlays.tsx'

const ProviderDialog = lazy(() => import('./provider-dialog.tsx'))

/** Opens the form of a provider, of the default endpoint for null, or else of a new one. */
export const openProvider = (host: string | undefined, name?: string | null): void =>
  showOverlay((close) => <ProviderDialog name={name} onClose={close} />, host)
