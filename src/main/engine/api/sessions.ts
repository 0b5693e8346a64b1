import type { FeedMessage } from '../../../shared/model/transcript.ts'
import type { Handlers } from '../../../shared/protocol/call.ts'
import { sessionCalls } from '../../../shared/protocol/sessions.ts'
import { subscribe } from '../sessions/feed.ts'
import {
  addWorkspace,
  createDemoSession,
  createSession,
  updateSession,
} from '../sessions/lifecycle.ts'
import { fromUserFolder, listFolders, realFolder, userFolder } from '../system/folders.ts'
import type { Caller, Services } from './services.ts'

const cleanUp = () => import('../changes/clean-up.ts')

export function sessionHandlers(engine: Services, caller: Caller): Handlers<typeof sessionCalls> {
  const { store, news } = engine
  const subscriptions = new Map<string, AbortController>()

  function unsubscribe(subscriptionId: string): void {
    subscriptions.get(subscriptionId)?.abort()
    subscriptions.delete(subscriptionId)
  }

  caller.gone.addEventListener('abort', () => {
    for (const subscriptionId of subscriptions.keys()) unsubscribe(subscriptionId)
    void news.setInView(caller, null)
  })

  return {
    listWorkspaces: () => store.listWorkspaces(),
    listFolders: ({ folder }) => listFolders(folder, userFolder(engine.env)),
    resolveFolder: ({ folder }) => realFolder(fromUserFolder(folder, userFolder(engine.env))),
    addWorkspace: ({ folder }) => addWorkspace(engine, folder),
    removeWorkspace: async ({ workspace }) => (await cleanUp()).removeWorkspace(engine, workspace),

    listSessions: async () =>
      (await store.listSessions()).filter(({ child, provisional }) => !child && !provisional),
    listChildren: async ({ sessionId }) =>
      sessionId ? store.descendantsOf(sessionId) : store.listChildren(),
    getSession: ({ sessionId }) => store.getSession(sessionId.trim().toLowerCase()),
    createSession: (request) => createSession(engine, request),
    createDemoSession: ({ approve }) => createDemoSession(engine, approve),
    async updateSession({ sessionId, ...edit }) {
      await updateSession(engine, sessionId, edit)
      const { approve, permissions } = edit.options ?? {}
      // A client that has given terms is about to say how the session goes on.
      if (engine.terms.areHeldBy(sessionId, caller.gone)) return
      if (approve ?? permissions) await engine.releases.reconsider(sessionId)
    },
    async attendSession({ sessionId, unattended }) {
      const { id } = await store.getSession(sessionId)
      engine.attendance.attend(id, unattended, caller.gone)
      if (!unattended) await engine.releases.reconsider(id)
    },
    async attendWaits({ sessionId }) {
      engine.attendance.attend((await store.getSession(sessionId)).id, false, caller.gone)
      await engine.waits.start()
    },
    setRunTerms: ({ sessionId, attended, unattended, wait }) =>
      engine.terms.set(
        sessionId,
        { attended, unattended, waits: wait ? 'always' : 'never' },
        caller.gone,
      ),
    deleteSession: async ({ sessionId, losing }) =>
      (await cleanUp()).deleteSession(engine, sessionId, losing),
    exportSession: async ({ sessionId, format }) =>
      (await import('../sessions/export.ts')).exportSession(engine, sessionId, format),
    setInView: ({ sessionId }) => news.setInView(caller, caller.gone.aborted ? null : sessionId),

    async subscribe({ sessionId, subscriptionId }) {
      unsubscribe(subscriptionId)
      if (caller.gone.aborted) return
      const ending = new AbortController()
      subscriptions.set(subscriptionId, ending)
      const send = (message: FeedMessage) => caller.notify('feed', { subscriptionId, message })
      await subscribe(engine, sessionId, send, ending.signal)
    },
    unsubscribe: ({ subscriptionId }) => unsubscribe(subscriptionId),
    entriesBefore: ({ sessionId, position, limit }) =>
      store.entriesBefore(sessionId, position, limit),
    findInSession: ({ sessionId, query, before }) => store.findInSession(sessionId, query, before),
    search: (query) => store.search(query),
    spendingSince: ({ day }) => store.spendingSince(day),
  }
}
