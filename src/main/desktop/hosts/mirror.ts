/** A host's lists as they were last seen, so that no window has to wait for the host. */

import { isDeepStrictEqual } from 'node:util'
import { coalesce } from '../../../shared/coalesce.ts'
import { headOf } from '../../../shared/model/children.ts'
import type { Job } from '../../../shared/model/jobs.ts'
import type { Session, Workspace } from '../../../shared/model/session.ts'
import type { SessionBranch } from '../../../shared/model/worktrees.ts'
import type { Client } from '../../../shared/protocol/client.ts'
import type { EngineEvent, Topic } from '../../../shared/protocol/events.ts'

export interface Lists {
  /** With their children. */
  sessions: Session[]
  workspaces: Workspace[]
  jobs: Job[]
  branches: SessionBranch[]
}

export const NO_LISTS: Lists = { sessions: [], workspaces: [], jobs: [], branches: [] }

/** What one host may put into this machine's memory and its windows. The first is some 20,000 sessions. */
const MAX_CHARS = { sessions: 16_000_000, otherList: 500_000 }
const MAX_ITEMS = { workspaces: 500, jobs: 500, branches: 2000 }

const sizeOf = (item: unknown) => (item === undefined ? 0 : JSON.stringify(item).length)

/** Those that fit, in their order. A large one does not keep out those behind it. */
export function within<Item>(chars: number, items: readonly Item[]): Item[] {
  return items.filter((item) => {
    const size = sizeOf(item)
    if (size > chars) return false
    chars -= size
    return true
  })
}

interface Options {
  /** Whether another machine has this session. */
  isTaken(sessionId: string): boolean
  /** Only what is about the host's own sessions, and once the lists agree with it. */
  emit(event: EngineEvent): void
  /** `isUrgent` where a kill now would lose a session, or repeat its news. */
  onChange(isUrgent: boolean): void
  /** Something was left out for want of room. */
  onFull(): void
}

export interface Reading {
  /** The sessions that are not as they were. `before` is undefined for a new one. */
  changes: { before: Session | undefined; after: Session }[]
  /** How many of the host's sessions are left out, because another machine has them. */
  clashes: number
}

export function createMirror(known: Lists, { isTaken, emit, onChange, onFull }: Options) {
  const sessions = new Map<string, Session>()
  const { sessions: knownSessions, ...others } = known
  /** The sessions that events have told of during a reading, which may be older than those. */
  let told: Set<string> | undefined

  const has = (sessionId: string) => sessions.has(headOf(sessionId))

  for (const session of knownSessions) if (!isTaken(session.id)) sessions.set(session.id, session)
  let chars = [...sessions.values()].reduce((sum, session) => sum + sizeOf(session), 0)

  function put(session: Session, isWanted = sessions.has(session.id)): boolean {
    if (isTaken(session.id)) return false
    const before = sessions.get(session.id)
    const growth = sizeOf(session) - sizeOf(before)
    // A full mirror still follows the sessions that it has, and takes one that the person makes.
    if (chars + growth > MAX_CHARS.sessions * (isWanted ? 2 : 1)) {
      onFull()
      return false
    }
    chars += growth
    sessions.set(session.id, session)
    onChange(before?.unread !== session.unread)
    return true
  }

  function forget(sessionId: string): boolean {
    chars -= sizeOf(sessions.get(sessionId))
    return sessions.delete(sessionId)
  }

  function remove(sessionId: string): void {
    if (!forget(sessionId)) return
    onChange(true)
    emit({ type: 'session_removed', sessionId })
  }

  /** By the topic that outdates each list. One that fails leaves its list as it was. */
  function readersOver(client: Client) {
    const reader =
      <Key extends keyof typeof others>(key: Key, list: () => Promise<Lists[Key]>) =>
      async () => {
        const listed = await list().catch(() => others[key])
        const items = within<unknown>(MAX_CHARS.otherList, listed.slice(0, MAX_ITEMS[key]))
        if (items.length < listed.length) onFull()
        if (isDeepStrictEqual(items, others[key])) return
        Object.assign(others, { [key]: items })
        onChange(key === 'workspaces')
      }
    return new Map<Topic, () => Promise<void>>([
      ['workspaces', reader('workspaces', client.listWorkspaces)],
      ['jobs', reader('jobs', client.listRunningJobs)],
      ['branches', reader('branches', client.listSessionBranches)],
    ])
  }

  function receive(event: EngineEvent): void {
    switch (event.type) {
      case 'session':
        told?.add(event.session.id)
        return void (put(event.session) && emit(event))
      case 'session_removed':
        told?.add(event.sessionId)
        return remove(event.sessionId)
      case 'run_ended':
        return void (sessions.has(event.session.id) && emit(event))
      default: {
        const sessionId = 'sessionId' in event ? event.sessionId : undefined
        if (sessionId === undefined || has(sessionId)) emit(event)
      }
    }
  }

  function follow(client: Client): () => void {
    const refreshers = new Map<Topic, () => Promise<void>>()
    for (const [topic, reader] of readersOver(client)) {
      const refresh = () => reader().then(() => emit({ type: 'changed', topic }))
      refreshers.set(topic, coalesce(refresh, console.error))
    }
    return client.on('engine', (event) => {
      const refresh = event.type === 'changed' && refreshers.get(event.topic)
      if (refresh) void refresh()
      else receive(event)
    })
  }

  async function read(client: Client): Promise<Reading> {
    const toldMeanwhile = (told = new Set<string>())
    const [heads, children] = await Promise.all([
      client.listSessions(),
      client.listChildren({}),
      ...[...readersOver(client).values()].map((reader) => reader()),
    ]).finally(() => (told = undefined))
    const listed = new Map([...heads, ...children].map((session) => [session.id, session]))
    const gone = [...sessions.keys()].filter((id) => !listed.has(id) && !toldMeanwhile.has(id))
    gone.forEach(remove)
    const changes: Reading['changes'] = []
    for (const [id, after] of listed) {
      const before = sessions.get(id)
      if (toldMeanwhile.has(id) || isDeepStrictEqual(before, after)) continue
      if (put(after)) changes.push({ before, after })
    }
    return { changes, clashes: heads.filter(({ id }) => isTaken(id)).length }
  }

  return {
    has,
    /** One at a time. */
    read,
    /** Keeps the lists current for as long as this connection lasts. */
    follow,
    count: () => sessions.size,
    session: (sessionId: string) => sessions.get(sessionId),

    lists: (): Lists => ({
      ...others,
      sessions: [...sessions.values()],
      jobs: others.jobs.filter(({ sessionId }) => has(sessionId)),
    }),

    /** For a call's result, which may come before its event, or after a newer one. */
    admit(session: Session): boolean {
      told?.add(session.id)
      return sessions.has(session.id) || put(session, true)
    },

    admitWorkspace(workspace: Workspace): void {
      if (others.workspaces.some(({ path }) => path === workspace.path)) return
      others.workspaces = [...others.workspaces, workspace]
      onChange(true)
    },

    /** Without a word, for a session that has turned up on this machine. */
    giveUp(sessionId: string): void {
      if (forget(sessionId)) onChange(false)
    },
  }
}
