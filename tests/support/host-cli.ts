import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { spawn as spawnTerminal } from '@lydell/node-pty'
import { expect, onTestFinished } from 'vitest'
import { BIN, testCli } from './cli.ts'
import { startHost } from './sshd.ts'
import { standIn } from './vitest-stand-in.ts'

/** The command in a terminal. `when` waits for something on the screen, and then types. */
export function inTerminal({ environment: env, folder: cwd }, args) {
  const terminal = spawnTerminal(process.execPath, [BIN, ...args], { cwd, env, cols: 200 })
  onTestFinished(() => terminal.kill())
  const it = {
    screen: '',
    status: new Promise((resolve) => terminal.onExit(({ exitCode }) => resolve(exitCode))),
    async when(shown, keys = '') {
      await expect.poll(() => it.screen).toMatch(shown)
      it.screen = ''
      terminal.write(keys)
    },
  }
  terminal.onData((text) => (it.screen += text))
  return it
}

/** A command line with no key of its own, and the host `box`, which has the stand-in's. */
export async function hostCli(script, { files, localFiles, settings, env } = {}) {
  const server = await standIn(script)
  const host = await startHost({ env: server.env, files, settings })
  onTestFinished(host.close)
  const cli = testCli({ env: { ...host.env, ...env }, files: localFiles })
  writeFileSync(join(cli.home, 'settings.json'), JSON.stringify({ hosts: host.hosts }))
  const start = (...args) => cli.start(['--host', 'box', ...args])
  const there = (...args) => start(...args).ended
  return {
    server,
    host,
    cli,
    start,
    there,
    run: (prompt, ...flags) => start('run', prompt, '--dir', 'project', '--json', ...flags),
    sessions: async () => JSON.parse((await host.reprise('list', '--json')).stdout),
  }
}
