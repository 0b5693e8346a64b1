import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { connectToServer } from '../../src/main/server/socket.ts'
import { connectOver } from '../../src/main/wire/connect.ts'
import { PROTOCOL_VERSION } from '../../src/shared/protocol/client.ts'
import { cleanEnvironment } from './environment.ts'
import { tempFolder } from './folders.ts'
import { startRouterProcess } from './router-process.ts'
import { startHost } from './sshd.ts'
import { standIn } from './vitest-stand-in.ts'

/**
 * A router that is connected to the host `box`, whose model plays `script`. `near` is a window's
 * client, and `far` one that sits on the host and needs no link.
 */
export async function twoMachines(script, { files, server: serverOptions } = {}) {
  const server = await standIn(script, serverOptions)
  const host = await startHost({ env: server.env, files })
  onTestFinished(host.close)
  const home = tempFolder()
  writeFileSync(join(home, 'settings.json'), JSON.stringify({ hosts: host.hosts }))
  const env = cleanEnvironment({ ...host.env, HOME: tempFolder(), REPRISE_HOME: home })
  const alerts = []
  const status = async () => (await pair.near.listHosts())[0].state.status

  const pair = {
    server,
    host,
    home,
    alerts,
    /** Starts the near side, as at first or after a kill. */
    async launch() {
      pair.near = await startRouterProcess(env)
      pair.near.on('engine', (event) => event.type === 'alert' && alerts.push(event.message))
    },
    async disconnect() {
      host.refuse()
      await expect.poll(status, { interval: 5 }).not.toBe('connected')
    },
    async connect() {
      await host.allow()
      const retried = async () => {
        const now = await status()
        if (now === 'unreachable') await pair.near.retryHost({ name: 'box' })
        return now
      }
      await expect.poll(retried, { interval: 10 }).toBe('connected')
    },
    async newSession(options) {
      const params = { folder: host.folder, options: { approve: 'all', ...options } }
      return { sessionId: (await pair.near.call('createSession', params, 'box')).id }
    },
  }
  await pair.launch()
  onTestFinished(() => pair.near.kill())
  await pair.connect()
  const socket = await connectToServer(host.home)
  pair.far = connectOver({ input: socket, output: socket })
  onTestFinished(() => pair.far.close())
  await pair.far.initialize({ version: PROTOCOL_VERSION })
  return pair
}
