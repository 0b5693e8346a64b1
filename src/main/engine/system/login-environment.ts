/** An app started from a dock or a menu has not read the user's shell profile. This reads it. */

import { spawn } from 'node:child_process'
import { randomUUID } from 'node:crypto'
import { userInfo } from 'node:os'
import { basename } from 'node:path'

const TIMEOUT_SECS = 5
const MAX_OUTPUT_CHARS = 4_000_000
/** These describe the shell that was asked, not the user's set-up. */
const OF_THE_SHELL = /^(_|PWD|OLDPWD|SHLVL|PS\d|REPRISE_READING_PROFILE)$/

export interface LoginEnvironment {
  variables: Record<string, string>
  /** Why there are no variables. */
  problem?: string
}

export function loginShell(env: NodeJS.ProcessEnv): string {
  if (process.platform === 'win32') return 'powershell.exe'
  try {
    return env.SHELL || userInfo().shell || '/bin/sh'
  } catch {
    // A container may run as a user that has no account.
    return '/bin/sh'
  }
}

export function readLoginEnvironment(env: NodeJS.ProcessEnv): Promise<LoginEnvironment> {
  if (process.platform === 'win32') return Promise.resolve({ variables: {} })
  const shell = loginShell(env)
  // The fence sets the variables apart from whatever the profile prints.
  const fence = randomUUID()
  // In two halves, as dash lists the last argument of a command among the variables, as `_`.
  const printFence = `printf %s%s ${fence.slice(0, 8)} ${fence.slice(8)}`
  const script = `${printFence}; /usr/bin/env -0; ${printFence}`
  const flags = /^t?csh$/.test(basename(shell)) ? ['-i', '-c'] : ['-i', '-l', '-c']

  return new Promise((resolve) => {
    const child = spawn(shell, [...flags, script], {
      env: { ...env, REPRISE_READING_PROFILE: '1' },
      stdio: ['ignore', 'pipe', 'ignore'],
      detached: true,
    })
    const finish = (result: LoginEnvironment) => {
      clearTimeout(timer)
      process.off('exit', killShell)
      child.stdout.destroy()
      child.unref()
      resolve(result)
    }
    const fail = (cause: string) =>
      finish({
        variables: {},
        problem: `Your login shell (${shell}) ${cause}, so commands run without your profile's PATH and variables; mend the profile and restart Reprise.`,
      })
    const killShell = () => {
      const running = child.exitCode === null && child.signalCode === null
      if (running && child.pid) process.kill(-child.pid, 'SIGKILL')
    }
    const timer = setTimeout(() => {
      killShell()
      fail(`timed out after ${TIMEOUT_SECS} seconds`)
    }, TIMEOUT_SECS * 1000)
    process.once('exit', killShell)

    let output = ''
    child.stdout.setEncoding('utf8').on('data', (text: string) => {
      output = (output + text).slice(-MAX_OUTPUT_CHARS)
      const [, listing, after] = output.split(fence)
      if (listing !== undefined && after !== undefined) finish({ variables: parse(listing) })
    })
    child.on('error', () => fail('could not be started'))
    child.on('close', () => fail('ended before it listed its variables'))
  })
}

function parse(listing: string): Record<string, string> {
  const variables = listing.split('\0').flatMap((line): [string, string][] => {
    const at = line.indexOf('=')
    return at > 0 ? [[line.slice(0, at), line.slice(at + 1)]] : []
  })
  return Object.fromEntries(variables.filter(([name]) => !OF_THE_SHELL.test(name)))
}
