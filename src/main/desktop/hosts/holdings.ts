/**
 * What one window has under way on hosts. An engine ends all that with the client, but a host sees
 * one client for all windows, so here it is ended with the window.
 */

import type { Handlers } from '../../../shared/protocol/call.ts'
import type { WindowNotifications } from '../../../shared/protocol/desktop.ts'
import type { EngineCalls } from '../../../shared/protocol/index.ts'
import type { Host } from './host.ts'
import type { CallName, CallsOn } from './routes.ts'
import type { Stream } from './streams.ts'

type Tell = <Name extends 'feed' | 'terminal'>(name: Name, data: WindowNotifications[Name]) => void

/** These name nothing but what an earlier call began. */
type Sequel = 'unsubscribe' | 'detachTerminal' | 'finishMcpSignIn' | 'cancelMcpSignIn'

const KEY_OF: Record<Sequel, string> = {
  unsubscribe: 'subscriptionId',
  detachTerminal: 'viewId',
  finishMcpSignIn: 'id',
  cancelMcpSignIn: 'id',
}

type Held = Map<unknown, { host: Host; end(): void }>

export function createHoldings(tell: Tell) {
  const [feeds, screens, signIns]: [Held, Held, Held] = [new Map(), new Map(), new Map()]
  const heldFor: Record<Sequel, Held> = {
    unsubscribe: feeds,
    detachTerminal: screens,
    finishMcpSignIn: signIns,
    cancelMcpSignIn: signIns,
  }
  const checks = new Set<{ host: Host }>()
  const imports = new Set<{ host: Host; file: string }>()
  const viewer = {}
  let viewed: Host | undefined
  let isClosed = false

  function end(held: Held, id: unknown): void {
    held.get(id)?.end()
    held.delete(id)
  }

  function hold(held: Held, id: string, host: Host, stream: Stream): Promise<void> {
    end(held, id)
    held.set(id, { host, end: stream.end })
    if (isClosed) end(held, id)
    return stream.opened
  }

  function during<Mark, Result>(marks: Set<Mark>, mark: Mark, call: Promise<Result>) {
    marks.add(mark)
    return call.finally(() => marks.delete(mark))
  }

  /** One that fails has found the link down, and that ends on the host what it was to end. */
  const letGo = (host: Host, name: CallName, params = {}) =>
    void host.call(name, params).catch(() => {})

  function leaveView(): void {
    viewed?.streams.setInView(viewer, null)
    viewed = undefined
  }

  function cancelChecks(): void {
    for (const { host } of checks) letGo(host, 'cancelChecks')
  }

  function handlersFor(host: Host): Handlers<Pick<EngineCalls, CallsOn<'held'>>> {
    const { streams, call } = host
    return {
      subscribe({ sessionId, subscriptionId }) {
        const feed = streams.openFeed(sessionId, (message) =>
          tell('feed', { subscriptionId, message }),
        )
        return hold(feeds, subscriptionId, host, feed)
      },
      unsubscribe: ({ subscriptionId }) => end(feeds, subscriptionId),

      attachTerminal({ sessionId, viewId, size }) {
        const screen = streams.openScreen(sessionId, size, (event) =>
          tell('terminal', { viewId, event }),
        )
        return hold(screens, viewId, host, screen)
      },
      detachTerminal: ({ viewId }) => end(screens, viewId),
      resizeTerminal: ({ sessionId, size }) => streams.resize(sessionId, size),

      setInView({ sessionId }) {
        if (viewed !== host) leaveView()
        viewed = host
        streams.setInView(viewer, isClosed ? null : sessionId)
      },

      async beginMcpSignIn(params) {
        const { id, url } = await call('beginMcpSignIn', params)
        signIns.set(id, { host, end: () => letGo(host, 'cancelMcpSignIn', { id }) })
        if (isClosed) end(signIns, id)
        return { id, url }
      },
      finishMcpSignIn: (params) => call('finishMcpSignIn', params),
      cancelMcpSignIn: ({ id }) => end(signIns, id),

      saveKey: (params) => during(checks, { host }, call('saveKey', params)),
      saveProvider: (params) => during(checks, { host }, call('saveProvider', params)),
      cancelChecks,

      importHistory: (params) =>
        during(imports, { host, file: params.file }, call('importHistory', params)),
    }
  }

  return {
    handlersFor,

    /** The host where the thing that this call names was begun. */
    holderOf(name: string, params: object): Host | undefined {
      if (!Object.hasOwn(KEY_OF, name)) return undefined
      return heldFor[name as Sequel].get(Reflect.get(params, KEY_OF[name as Sequel]))?.host
    },

    /** The side of a call for this machine that concerns the hosts too. */
    noteLocal(name: string): void {
      if (name === 'setInView') leaveView()
      if (name === 'cancelChecks') cancelChecks()
    },

    isImporting: (host: string | undefined, file: string) =>
      [...imports].some((it) => it.host.name === host && it.file === file),

    close(): void {
      isClosed = true
      leaveView()
      cancelChecks()
      for (const held of [feeds, screens, signIns]) for (const id of held.keys()) end(held, id)
    },
  }
}
