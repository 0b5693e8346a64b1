import type { FolderStatus } from '../../../shared/changes.ts'
import { useQuery } from '../../ipc/use-query.ts'
import { useReloadOnFocus } from '../review/use-reload-on-focus.ts'

/** Undefined until it is known. */
export function useFolderStatus(sessionId: string): FolderStatus | undefined {
  const { data, reload } = useQuery('folderStatus', [sessionId], { topics: ['files'], sessionId })
  useReloadOnFocus(reload)
  return data
}
