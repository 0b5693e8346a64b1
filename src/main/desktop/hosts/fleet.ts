/** The hosts of the settings file, as it changes, and which machine has which session. */

import { isDeepStrictEqual } from 'node:util'
import { coalesce } from '../../../shared/coalesce.ts'
import { messageOf } from '../../../shared/errors.ts'
import { headOf } from '../../../shared/model/children.ts'
import type { Host as HostSetting } from '../../../shared/model/hosts.ts'
import type { Client } from '../../../shared/protocol/client.ts'
import type { WindowNotifications } from '../../../shared/protocol/desktop.ts'
import type { EngineEvent } from '../../../shared/protocol/events.ts'
import { createHost, type Host } from './host.ts'
import { createOutbox } from './outbox.ts'
import { loadMirrors, saveMirrors } from './saved-mirrors.ts'

export type FleetNotifications = Pick<WindowNotifications, 'engine' | 'hosts' | 'connected'>

export type Notify = <Name extends keyof FleetNotifications>(
  name: Name,
  data: FleetNotifications[Name],
) => void

/** The least time between two saves, so that no host can keep this machine's disk busy. */
const SAVE_GAP_MS = { urgent: 250, usual: 10_000 }

export type Fleet = Awaited<ReturnType<typeof createFleet>>

/** Reads this machine's store, and waits for no host. */
export async function createFleet(
  local: Client,
  environment: () => Promise<NodeJS.ProcessEnv>,
  notify: Notify,
) {
  const localIds = new Set<string>()
  let hosts: Host[] = []
  let saving: { timer: NodeJS.Timeout; at: number } | undefined
  let savedAt = -Infinity
  let isArranged = false

  const ownerOf = (sessionId: string) => hosts.find((host) => host.has(sessionId))
  const alert = (cause: unknown) => notify('engine', { type: 'alert', message: messageOf(cause) })
  const outbox = createOutbox({ local, ownerOf, alert })

  const stopListening = local.on('engine', noteLocal)
  const [stored, localSessions] = await Promise.all([loadMirrors(local), local.listSessions()])
  for (const { id } of localSessions) localIds.add(id)
  let saved = stored

  function noteLocal(event: EngineEvent): void {
    if (event.type === 'session_removed') localIds.delete(event.sessionId)
    if (event.type !== 'session') return
    localIds.add(headOf(event.session.id))
    for (const host of hosts) host.giveUp(event.session.id)
  }

  const save = coalesce(async () => {
    clearTimeout(saving?.timer)
    saving = undefined
    savedAt = performance.now()
    const mirrors = hosts.flatMap(({ name, setting: { ssh }, known }) => {
      const lists = known()
      return lists ? { name, ssh, lists } : []
    })
    await saveMirrors(local, mirrors)
  }, alert)

  function saveLists(isUrgent: boolean): void {
    const at = savedAt + SAVE_GAP_MS[isUrgent ? 'urgent' : 'usual']
    if (saving && saving.at <= at) return
    clearTimeout(saving?.timer)
    saving = { at, timer: setTimeout(() => void save(), Math.max(0, at - performance.now())) }
  }

  const views = () => hosts.map(({ view }) => view())
  const tellStates = () => notify('hosts', views())

  function add(name: string, setting: HostSetting, isKept: (name: string) => boolean): Host {
    const before =
      saved.find((mirror) => mirror.name === name) ??
      saved.find((mirror) => mirror.ssh === setting.ssh && !isKept(mirror.name))
    let self: Host | undefined
    const host = createHost({
      name,
      setting,
      known: before?.lists ?? null,
      environment,
      isTaken: (id) => localIds.has(headOf(id)) || hosts.some((it) => it !== self && it.has(id)),
      emit(event) {
        notify('engine', event)
        outbox.hear(host, event)
      },
      onState: tellStates,
      onConnected() {
        saveLists(true)
        notify('connected', { host: host.name })
        outbox.hostConnected(host).catch(alert)
      },
      onListsChange: saveLists,
    })
    return (self = host)
  }

  function drop(host: Host): void {
    host.close()
    for (const { id } of host.list('sessions')) {
      notify('engine', { type: 'session_removed', sessionId: id, host: host.name })
    }
  }

  /** A new name for a destination that has lost its old one is the same host. */
  function arrange(settings: Record<string, HostSetting>): void {
    const wanted = new Map(Object.entries(settings))
    const current = hosts.map(({ name, setting }) => [name, setting])
    if (isArranged && isDeepStrictEqual([...wanted], current)) return
    isArranged = true
    const leaving = new Set(hosts.filter(({ name }) => !wanted.has(name)))
    for (const [name, setting] of wanted) {
      const host =
        hosts.find((it) => it.name === name) ??
        [...leaving].find((it) => it.setting.ssh === setting.ssh)
      if (!host) hosts.push(add(name, setting, (it) => wanted.has(it)))
      else if (leaving.delete(host) || !isDeepStrictEqual(host.setting, setting)) {
        host.become(name, setting)
      }
    }
    hosts = [...wanted.keys()].flatMap((name) => hosts.filter((it) => it.name === name))
    saved = []
    leaving.forEach(drop)
    outbox.keepOnly((name) => hosts.some((host) => host.name === name)).catch(alert)
    // The others may have sessions that were hidden behind those.
    if (leaving.size > 0) for (const host of hosts) void host.catchUp()
    saveLists(true)
    tellStates()
    for (const topic of ['workspaces', 'jobs', 'branches'] as const) {
      notify('engine', { type: 'changed', topic })
    }
  }

  return {
    arrange,
    relink(): void {
      for (const host of hosts) host.become(host.name, host.setting)
      tellStates()
    },
    views,
    all: (): readonly Host[] => hosts,
    /** Undefined for a session of this machine's, and for one that nobody has. */
    ownerOf,
    outbox,

    async close(): Promise<void> {
      stopListening()
      outbox.close()
      for (const host of hosts) host.close()
      if (saving) await save()
    },
  }
}
