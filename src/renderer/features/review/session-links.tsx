import { type ReactNode, useEffect, useMemo } from 'react'
import { coalesce } from '../../../shared/coalesce.ts'
import { type FilePlace, MAX_PATHS_ASKED } from '../../../shared/model/context.ts'
import { api } from '../../ipc/api.ts'
import { useSessionList } from '../../stores/sessions.ts'
import { type FileLinks, FileLinksContext } from '../../ui/file-links.tsx'
import { useHost } from '../../ui/machine.ts'
import { showError } from '../../ui/toast.tsx'
import { copyPath } from '../hosts/actions.tsx'

/** Inside it, the paths of a session's files open in the editor. A host's are copied. */
export function SessionLinks({ sessionId, children }: { sessionId: string; children: ReactNode }) {
  const host = useHost()
  const links = useMemo(() => createLinks(sessionId, host), [sessionId, host])
  useEffect(() => links.follow(), [links])
  return <FileLinksContext value={links}>{children}</FileLinksContext>
}

function createLinks(
  sessionId: string,
  host: string | undefined,
): FileLinks & { follow(): () => void } {
  const watchers = new Map<() => void, readonly string[]>()
  const existing = new Set<string>()
  /** Since files last changed. */
  const asked = new Set<string>()

  const lookUp = coalesce(
    async () => {
      // The rows of one paint ask together.
      await Promise.resolve()
      const wanted = [...new Set([...watchers.values()].flat())].filter((path) => !asked.has(path))
      for (const path of wanted) asked.add(path)
      while (wanted.length > 0) {
        const paths = wanted.splice(0, MAX_PATHS_ASKED)
        const found = await api.areFiles({ sessionId, paths })
        const changed = paths.filter((path, at) => found[at] !== existing.has(path))
        for (const path of changed) if (!existing.delete(path)) existing.add(path)
        if (changed.length > 0) for (const onChange of watchers.keys()) onChange()
      }
    },
    // A path that could not be looked up stays text.
    () => {},
  )

  function lookAgain(): void {
    asked.clear()
    void lookUp()
  }

  function open(place: FilePlace): Promise<void> {
    if (host === undefined) return api.openInEditor({ sessionId, ...place })
    const { path, line } = place
    const folder = useSessionList.getState().sessions.get(sessionId)?.folder
    const whole = /^[/~]/.test(path) ? path : `${folder}/${path}`
    return copyPath(host, line ? `${whole}:${line}` : whole)
  }

  return {
    exists: (path) => existing.has(path),
    open: (place) => void open(place).catch(showError),
    watch(paths, onChange) {
      watchers.set(onChange, paths)
      if (paths.some((path) => !asked.has(path))) void lookUp()
      return () => void watchers.delete(onChange)
    },
    follow() {
      window.addEventListener('focus', lookAgain)
      const stop = api.on('engine', (event) => {
        if (event.type === 'changed' && event.topic === 'files') lookAgain()
      })
      return () => {
        window.removeEventListener('focus', lookAgain)
        stop()
      }
    },
  }
}
