import { api } from '../../ipc/api.ts'
import { Button } from '../../ui/button.tsx'
import { useHost } from '../../ui/machine.ts'
import { showError } from '../../ui/toast.tsx'
import { copyPath } from '../hosts/actions.tsx'

export function SettingsFileButton({ size }: { size?: 'small' }) {
  const host = useHost()
  const reach = async () =>
    host === undefined
      ? api.openSettingsFile()
      : copyPath(host, await api.at(host).ensureSettingsFile())
  return (
    <Button size={size} onClick={() => reach().catch(showError)}>
      {host === undefined ? 'Open the file' : 'Copy its path'}
    </Button>
  )
}
