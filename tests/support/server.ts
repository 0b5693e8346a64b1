import { spawn, spawnSync } from 'node:child_process'
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, onTestFinished } from 'vitest'
import { connectOver } from '../../src/main/wire/connect.ts'
import { PROTOCOL_VERSION } from '../../src/shared/protocol/client.ts'
import { BIN, testCli } from './cli.ts'
import { message } from './engine.ts'
import { isRunning } from './processes.ts'

/** `testCli`, with ways to the server of its home. That server is stopped when the test ends. */
export function testServer(options) {
  const cli = testCli(options)
  const { environment } = cli
  const home = environment.REPRISE_HOME
  onTestFinished(() => {
    spawnSync(process.execPath, [BIN, 'serve', '--stop'], { env: environment })
  })

  /** A relay, with its input left open. */
  function relay({ env } = {}) {
    const child = spawn(process.execPath, [BIN, 'relay'], {
      cwd: cli.folder,
      env: { ...environment, ...env },
    })
    onTestFinished(() => void child.kill('SIGKILL'))
    return { child, input: child.stdout, output: child.stdin, closed: once(child, 'close') }
  }

  /** An initialized client, through a relay of its own. */
  async function connect(terms) {
    const client = connectOver(relay(terms))
    onTestFinished(() => client.close())
    await client.initialize({ version: PROTOCOL_VERSION })
    return client
  }

  const read = (name) => readFileSync(join(home, name), 'utf8')
  const pid = () => Number.parseInt(read('server.pid'))

  async function kill() {
    const victim = pid()
    process.kill(victim, 'SIGKILL')
    await expect.poll(() => isRunning(victim)).toBe(false)
  }

  /** Starts a run in a new session that approves everything, and gives the session's id. */
  async function begin(client, prompt) {
    const { id } = await client.createSession({ folder: cli.folder, options: { approve: 'all' } })
    await client.send({ sessionId: id, message: message(prompt) })
    return id
  }

  return {
    ...cli,
    home,
    relay,
    connect,
    pid,
    kill,
    begin,
    log: () => read('server.log'),
  }
}
