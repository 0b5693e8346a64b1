// The app's router over a real engine, as the windows use it, without Electron.
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { createRouter } from '../../src/main/desktop/hosts/router.ts'
import { applyUpdate } from '../../src/shared/model/transcript.ts'
import { withMethods } from '../../src/shared/protocol/client.ts'
import { connectOverJson, testEngine } from './engine.ts'
import { cleanEnvironment } from './environment.ts'
import { tempFolder } from './folders.ts'

/** For what crosses ssh, or waits for a server to start. */
export const soon = (read) => expect.poll(read, { timeout: 30_000 })

/** `host` is from `startHost`. Without `hosts`, the settings in `home` stay as they are. */
export async function testRouter(host, { home = tempFolder(), hosts = undefined, env = {} } = {}) {
  const setHosts = (value) =>
    writeFileSync(join(home, 'settings.json'), JSON.stringify({ hosts: value }))
  if (hosts) setHosts(hosts)
  const engine = await testEngine({ home, env, resident: true })
  const router = createRouter(
    () => connectOverJson(engine),
    async () => cleanEnvironment(host.env),
  )
  onTestFinished(router.close)
  const openWindow = () => testWindow(router)
  const window = openWindow()
  await router.start()
  return { home, engine, router, setHosts, openWindow, ...window }
}

function testWindow(router) {
  const client = router.connect()
  const gone = new AbortController()
  const hostCalls = router.hostHandlers(gone.signal)
  const events = []
  const connects = []
  client.on('engine', (event) => events.push(event))
  client.on('connected', ({ host }) => connects.push(host))

  return {
    client,
    hostCalls,
    events,
    eventsOf: (type) => events.filter((event) => event.type === type),
    at: (host) => withMethods({ call: (name, params) => client.call(name, params, host) }),
    /** Resolves once links have come up this many times. */
    connected: (times = 1) => soon(() => connects.length).toBe(times),
    away: () => soon(() => hostCalls.listHosts()[0].state.status).not.toBe('connected'),

    /** Keeps a transcript as a window does. It is null after a gap. */
    follow(sessionId, subscriptionId = 'feed') {
      const feed = { transcript: undefined, snapshots: 0, opened: undefined }
      client.on('feed', ({ subscriptionId: id, message }) => {
        if (id !== subscriptionId) return
        if (message.type === 'snapshot') feed.snapshots++
        feed.transcript = message.transcript ?? applyUpdate(feed.transcript, message.update)
      })
      feed.opened = client.subscribe({ sessionId, subscriptionId })
      return feed
    },

    close() {
      gone.abort()
      client.close()
    },
  }
}
