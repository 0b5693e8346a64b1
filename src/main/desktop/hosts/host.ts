/** One host as all windows share it: its link, its mirror and its streams. */

import { coalesce } from '../../../shared/coalesce.ts'
import { CallError, messageOf, UserError, isLinkFailure } from '../../../shared/errors.ts'
import type { Host as HostSetting } from '../../../shared/model/hosts.ts'
import type { Job } from '../../../shared/model/jobs.ts'
import type { Session } from '../../../shared/model/session.ts'
import type { ResultOf } from '../../../shared/protocol/call.ts'
import { type Client, withMethods } from '../../../shared/protocol/client.ts'
import type { HostView, WindowEvent } from '../../../shared/protocol/desktop.ts'
import { type EngineEvent, TOPICS } from '../../../shared/protocol/events.ts'
import type { EngineCalls } from '../../../shared/protocol/index.ts'
import { plural } from '../../../shared/text.ts'
import { createLink, type Link } from '../../hosts/link.ts'
import { createMirror, type Lists, NO_LISTS } from './mirror.ts'
import { createHerald, missedNews } from './news.ts'
import type { CallName } from './routes.ts'
import { createSluice } from './sluice.ts'
import { createStreams } from './streams.ts'

const EVENTS_A_SECOND = 300
/** A window goes over all sessions for each event, so fewer pass for a host with more than these. */
const FULL_RATE_SESSIONS = 2000

export interface HostOptions {
  name: string
  setting: HostSetting
  /** Null for a host that has never answered, whose unread sessions are therefore no news. */
  known: Lists | null
  /** For ssh. It may take seconds. */
  environment(): Promise<NodeJS.ProcessEnv>
  isTaken(sessionId: string): boolean
  emit(event: WindowEvent): void
  onState(): void
  /** The link is up, and the mirror current. */
  onConnected(): void
  onListsChange(isUrgent: boolean): void
}

type Result<Name extends CallName> = ResultOf<EngineCalls[Name]>
type Admitters = { [Name in CallName]?: (result: Result<Name>) => Result<Name> }

export type Host = ReturnType<typeof createHost>

export function createHost(options: HostOptions) {
  const { known, environment, isTaken, onState, onConnected, onListsChange } = options
  let { name, setting } = options
  const stamp = <Thing extends object>(thing: Thing): Thing => ({ ...thing, host: name })
  const herald = createHerald()
  const hasRoom = createSluice(EVENTS_A_SECOND, () => void catchUp())
  const mirror = createMirror(known ?? NO_LISTS, { isTaken, emit, onChange: onListsChange, onFull })
  const streams = createStreams(stamp)
  let hasAnswered = known !== null
  let saidClashes = 0
  let hasSaidFull = false
  let isClosed = false
  let isLagging = false
  let link: Link | undefined
  let connection: { client: Client; leave: (() => void)[] } | null = null

  function emit(event: EngineEvent): void {
    const weight = Math.max(1, mirror.count() / FULL_RATE_SESSIONS)
    const isNotice = event.type === 'alert' || event.type === 'news'
    const shown = isNotice ? herald(name, event) : hasRoom(weight) && event
    if (shown) pass(shown)
  }

  function pass(event: EngineEvent): void {
    if (isClosed) return
    options.emit(stamp('session' in event ? { ...event, session: stamp(event.session) } : event))
  }

  function onFull(): void {
    if (!hasSaidFull) emit({ type: 'alert', message: TOO_MUCH })
    hasSaidFull = true
  }

  function onLag(lags: boolean): void {
    isLagging = lags
    if (!isClosed) onState()
  }

  async function open(): Promise<void> {
    const env = await environment()
    if (isClosed || link) return
    const opened = (link = createLink(name, setting, env, { onLag }))
    opened.onState(() => {
      adopt(opened.client)
      onState()
    })
  }

  function leaveLink(): void {
    adopt(null)
    link?.close()
    link = undefined
  }

  function adopt(client: Client | null): void {
    if (client === (connection?.client ?? null)) return
    for (const leave of connection?.leave ?? []) leave()
    connection = client && { client, leave: [mirror.follow(client), streams.follow(client)] }
    void catchUp()
  }

  async function readAgain(): Promise<void> {
    const current = connection
    if (!current) return
    const { changes, clashes } = await mirror.read(current.client)
    for (const change of changes) {
      // The windows learn of new ones by reading the lists, which is one step for any number.
      if (change.before) emit({ type: 'session', session: change.after })
      const news = hasAnswered && !streams.isInView(change.after.id) && missedNews(change)
      if (news) emit(news)
    }
    if (clashes > saidClashes) emit({ type: 'alert', message: describeClashes(clashes) })
    saidClashes = clashes
    hasAnswered = true
    for (const topic of TOPICS) pass({ type: 'changed', topic })
    if (connection === current) onConnected()
  }

  const catchUp = coalesce(readAgain, (error) => {
    if (isLinkFailure(error)) return
    emit({ type: 'alert', message: `Its sessions could not be read. ${messageOf(error)}` })
    // Those that were known before can be used all the same.
    onConnected()
  })

  function own(session: Session): Session {
    if (mirror.admit(session)) return stamp(session)
    throw new UserError(
      `${name} answered with a session that another machine has, or that is too large.`,
    )
  }

  const ownOnly = <Thing extends Pick<Job, 'sessionId'>>(things: Thing[]) =>
    things.filter(({ sessionId }) => !isTaken(sessionId))

  /** For each result that names a session or a workspace. */
  const admitters: Admitters = {
    createSession: own,
    createWorktreeSession: own,
    moveToWorktree: own,
    fork: own,
    createDemoSession: (demo) => ({ ...demo, session: own(demo.session) }),
    addWorkspace: (workspace) => (mirror.admitWorkspace(workspace), stamp(workspace)),
    listJobs: (jobs) => ownOnly(jobs).map(stamp),
    restartJob: stamp,
    search: (page) => ({ ...page, hits: ownOnly(page.hits).map(stamp) }),
    spendingSince: (report) => ({ ...report, sessions: ownOnly(report.sessions) }),
    listRules: (groups) =>
      groups.filter(({ place }) => place?.type !== 'session' || !isTaken(place.sessionId)),
  }

  /** Made once, or not at all. */
  async function call<Name extends CallName>(
    callName: Name,
    params: unknown,
  ): Promise<Result<Name>> {
    if (!connection) {
      const message = `${name} cannot be reached just now, so nothing was sent.`
      throw new CallError({ code: 'unreachable', message })
    }
    const result = await connection.client.call(callName, params).catch((error: unknown) => {
      if (!(error instanceof CallError) || error.code !== 'link_lost') throw error
      const message = `The link to ${name} dropped before the answer came, so the outcome is unknown. Nothing is sent again.`
      throw new CallError({ code: 'link_lost', message }, { cause: error })
    })
    const admit = admitters[callName]
    return admit ? admit(result as Result<Name>) : (result as Result<Name>)
  }

  void open()

  return {
    get name() {
      return name
    },
    get setting() {
      return setting
    },
    streams,
    call,
    catchUp,
    has: mirror.has,
    giveUp: mirror.giveUp,
    isTaken,
    /** The same as `call`, as methods. */
    engine: withMethods<EngineCalls, { call: typeof call }>({ call }),
    isConnected: () => connection !== null,
    alert: (message: string, sessionId: string) => emit({ type: 'alert', message, sessionId }),
    retry: () => link?.retryNow(),
    /** As they are stored. Null until the host has answered once. */
    known: () => (hasAnswered ? mirror.lists() : null),

    view: (): HostView => ({
      name,
      destination: setting.ssh,
      ...(setting.command !== undefined && { command: setting.command }),
      state: link?.state ?? { status: 'connecting' },
      ...(isLagging && { isLagging }),
    }),

    session(sessionId: string): Session | undefined {
      const session = mirror.session(sessionId)
      return session && stamp(session)
    },

    list: <Key extends keyof Lists>(key: Key) => mirror.lists()[key].map(stamp) as Lists[Key],

    /** Goes on over a new link, under this name and address. What the windows show and follow stays. */
    become(nextName: string, nextSetting: HostSetting): void {
      leaveLink()
      name = nextName
      setting = nextSetting
      void open()
    },

    close(): void {
      isClosed = true
      leaveLink()
    },
  }
}

const TOO_MUCH =
  'It lists more than the app can show, so some sessions or workspaces are left out. Delete old ones there.'

const describeClashes = (count: number) =>
  `Another machine has ${plural(count, 'session')} of the same id, as after copying a home or naming one host twice. Only the other machine's are shown.`
