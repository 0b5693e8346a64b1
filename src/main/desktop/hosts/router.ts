/** This machine's engine and the hosts as one. Nothing here or below it knows Electron. */

import { EventEmitter } from 'node:events'
import { coalesce } from '../../../shared/coalesce.ts'
import { messageOf } from '../../../shared/errors.ts'
import type { Handlers } from '../../../shared/protocol/call.ts'
import type { Client } from '../../../shared/protocol/client.ts'
import type { HostCalls } from '../../../shared/protocol/desktop.ts'
import { hostNamed, routeClient, type Routing } from './client.ts'
import type { Fleet, Notify } from './fleet.ts'

const edits = () => import('./edits.ts')

export type Router = ReturnType<typeof createRouter>

/** `environment` is for ssh. The login shell's may have the agent's socket, or a ProxyCommand's PATH. */
export function createRouter(connect: () => Client, environment: () => Promise<NodeJS.ProcessEnv>) {
  const local = connect()
  const heard = new EventEmitter().setMaxListeners(0)
  const notify: Notify = (name, data) => void heard.emit(name, data)
  let fleet: Fleet | null = null
  let isClosed = false

  const routing: Routing = {
    fleet: () => fleet,
    on(name, listener) {
      heard.on(name, listener)
      return () => void heard.off(name, listener)
    },
  }

  const followSettings = coalesce(
    async () => {
      const [{ settings, problem }, drafts] = await Promise.all([
        local.getSettings(),
        local.listHostedDrafts(),
      ])
      const isNeeded = fleet !== null || Object.keys(settings.hosts).length + drafts.length > 0
      // A file that is being edited names no host, and that must not end any link.
      if (problem || !isNeeded) return
      fleet ??= await (await import('./fleet.ts')).createFleet(local, environment, notify)
      if (!isClosed) fleet.arrange(settings.hosts)
    },
    (error) => notify('engine', { type: 'alert', message: messageOf(error) }),
  )

  return {
    connect: () => routeClient(connect(), routing),

    /** Resolves once the hosts' sessions are known as they were last seen. It waits for no host. */
    start(): Promise<void> {
      local.on('engine', (event) => {
        if (event.type === 'changed' && event.topic === 'settings') void followSettings()
      })
      return followSettings()
    },

    /** For one window. `gone` aborts with it. */
    hostHandlers(gone: AbortSignal): Handlers<HostCalls> {
      let adding = new AbortController()
      return {
        listHosts: () => fleet?.views() ?? [],
        async addHost(draft) {
          const signal = AbortSignal.any([gone, adding.signal])
          const [{ addHost }, env] = await Promise.all([edits(), environment()])
          return addHost(local, env, draft, signal).finally(followSettings)
        },
        cancelAddHost() {
          adding.abort()
          adding = new AbortController()
        },
        removeHost: async ({ name }) =>
          (await edits()).removeHost(local, name).finally(followSettings),
        retryHost: ({ name }) => hostNamed(fleet, name).retry(),
      }
    },

    /** For a machine that has just woken: a link that looks alive has long been given up by its host. */
    relink: () => fleet?.relink(),

    /** Ends the links. The hosts' runs go on. */
    async close(): Promise<void> {
      isClosed = true
      await fleet?.close()
      local.close()
    },
  }
}
