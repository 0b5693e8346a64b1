import { useCallback, useEffect, useRef, useState } from 'react'
import { coalesce } from '../../shared/coalesce.ts'
import { isLinkFailure, messageOf } from '../../shared/errors.ts'
import type { Topic } from '../../shared/protocol/events.ts'
import { type Api, api, useNotification } from './api.ts'

interface Query<Data> {
  /** Undefined until the first answer for these parameters. It stays while they are read again. */
  data: Data | undefined
  error: string | null
  reload: () => void
}

interface Watch {
  topics?: Topic[]
  /** Ignores changes that name another session. */
  sessionId?: string
  /** The host to ask, for a call that names no session. */
  host?: string
}

type ParamsOf<Name extends keyof Api> = NonNullable<Parameters<Api[Name]>[0]>
type DataOf<Name extends keyof Api> = Awaited<ReturnType<Api[Name]>>

/** Reads through a call, and again when its parameters or a watched topic change. */
export function useQuery<Name extends keyof Api>(
  name: Name,
  params: ParamsOf<Name>,
  { topics = [], sessionId, host }: Watch = {},
): Query<DataOf<Name>> {
  const key = JSON.stringify([name, params, host])
  const [answer, setAnswer] = useState<{ key: string; data?: DataOf<Name>; error?: string }>()
  const reader = useRef<() => Promise<void>>(null)

  useEffect(() => {
    const [, current]: unknown[] = JSON.parse(key)
    const isWanted = () => reader.current === read
    const read = coalesce(
      async () => {
        if (!isWanted()) return
        const data = (await api.at(host).call(name, current)) as DataOf<Name>
        if (isWanted()) setAnswer({ key, data })
      },
      (error) => {
        if (!isWanted()) return
        // What a host gave before stays while it is away.
        setAnswer((shown) =>
          isLinkFailure(error) && shown?.key === key ? shown : { key, error: messageOf(error) },
        )
      },
    )
    reader.current = read
    void read()
    return () => void (reader.current = null)
  }, [name, key, host])

  const reload = useCallback(() => void reader.current?.(), [])
  useNotification('engine', (event) => {
    if (event.type !== 'changed' || !topics.includes(event.topic)) return
    if (host !== undefined && event.host !== host) return
    if (!sessionId || !event.sessionId || event.sessionId === sessionId) reload()
  })
  useNotification('connected', (link) => {
    if (host === undefined ? 'sessionId' in params : host === link.host) reload()
  })

  const current = answer?.key === key ? answer : undefined
  return { data: current?.data, error: current?.error ?? null, reload }
}

/** Files change unannounced: reads again when the person comes back to the window, or `cue` changes. */
export function useFresh(reload: () => void, cue?: string): void {
  const lastCue = useRef(cue)
  useEffect(() => {
    if (lastCue.current !== cue) reload()
    lastCue.current = cue
    window.addEventListener('focus', reload)
    return () => window.removeEventListener('focus', reload)
  }, [reload, cue])
}
