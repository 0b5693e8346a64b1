/** The system's `ssh` as a child: it follows the person's configuration, and never asks anything. */

import { spawn } from 'node:child_process'
import type { Readable, Writable } from 'node:stream'
import { setTimeout as sleep } from 'node:timers/promises'
import { tail } from '../../shared/text.ts'

/** These come before the configuration, and so win over it. */
const OPTIONS = {
  // An ssh older than 8.7 lacks some of them.
  IgnoreUnknown: '*',
  BatchMode: 'yes',
  StrictHostKeyChecking: 'yes',
  LogLevel: 'ERROR',
  ConnectTimeout: 15,
  // These end an ssh that outlives us on a dead link.
  ServerAliveInterval: 15,
  ServerAliveCountMax: 4,
  // The stream is the protocol's alone.
  RequestTTY: 'no',
  RemoteCommand: 'none',
  SessionType: 'default',
  StdinNull: 'no',
  ForkAfterAuthentication: 'no',
  PermitLocalCommand: 'no',
  // A master that the person has is used. One of ours would stay behind, holding our pipes.
  ControlMaster: 'no',
  // No port is opened, and agents there get nothing of this machine.
  ClearAllForwardings: 'yes',
  ForwardAgent: 'no',
  ForwardX11: 'no',
  GSSAPIDelegateCredentials: 'no',
  Tunnel: 'no',
}

/** What ssh itself needs, whatever `SendEnv` names. */
const NEEDED =
  /^(PATH|HOME|USER|LOGNAME|SHELL|TMPDIR|LANG|LC_\w+|SSH_AUTH_SOCK|KRB5CCNAME|SystemRoot|ProgramData)$/i
const MAX_KEPT_CHARS = 64_000
/** A jump host's master may keep the pipes open long after ssh has ended. */
const LAST_WORDS_MS = 200

export interface Route {
  destination: string
  env: NodeJS.ProcessEnv
  /** Passes by the person's ControlMaster. */
  ownConnection?: boolean | undefined
}

export interface SshEnd {
  /** Null if it was ended by a signal, or never started. */
  status: number | null
  stderr: string
  /** Why it never started. */
  error?: Error
}

export interface Ssh {
  stdin: Writable
  stdout: Readable
  ended: Promise<SshEnd>
  /** With whatever it started to reach the host. */
  kill(this: void): void
}

export function startSsh(route: Route, command: string, flags: string[] = []): Ssh {
  const options = { ...OPTIONS, ...(route.ownConnection && { ControlPath: 'none' }) }
  const args = Object.entries(options).flatMap(([name, value]) => ['-o', `${name}=${value}`])
  // A jump host's ssh gets none of the options. With no terminal and no askpass it cannot ask
  // either, and Ctrl+C does not reach it.
  const detached = process.platform !== 'win32'
  const child = spawn('ssh', [...flags, ...args, '--', route.destination, command], {
    env: { ...route.env, SSH_ASKPASS_REQUIRE: 'never', SSH_ASKPASS: 'false' },
    detached,
    windowsHide: true,
  })
  let stderr = ''
  child.stderr.setEncoding('utf8').on('data', (text: string) => {
    stderr = tail(stderr + text, MAX_KEPT_CHARS)
  })
  child.stdin.on('error', () => {})
  const ended = new Promise<SshEnd>((resolve) => {
    child.on('error', (error) => resolve({ status: null, stderr, error }))
    child.on('close', (status) => resolve({ status, stderr }))
    child.on('exit', async () => {
      await sleep(LAST_WORDS_MS, null, { ref: false })
      child.stdout.destroy()
      child.stderr.destroy()
    })
  })
  function kill(): void {
    if (!child.pid || child.exitCode !== null || child.signalCode !== null) return
    try {
      process.kill(detached ? -child.pid : child.pid, 'SIGTERM')
    } catch {
      // macOS refuses a signal to a group that has just ended.
    }
  }
  return { stdin: child.stdin, stdout: child.stdout, ended, kill }
}

async function outputOf(ssh: Ssh, input: string, signal: AbortSignal): Promise<string> {
  let output = ''
  ssh.stdout.setEncoding('utf8').on('data', (text: string) => {
    output = tail(output + text, MAX_KEPT_CHARS)
  })
  ssh.stdin.end(input)
  if (signal.aborted) ssh.kill()
  signal.addEventListener('abort', ssh.kill)
  await ssh.ended
  signal.removeEventListener('abort', ssh.kill)
  return output
}

/** The script goes by standard input, so the person's shell there may be of any kind. */
export const runScript = (route: Route, script: string, signal: AbortSignal): Promise<string> =>
  outputOf(startSsh(route, '/bin/sh'), script, signal)

/** No option turns `SendEnv` off, so ssh is not given the variables that it would send. */
export async function withoutSentVariables(route: Route, signal: AbortSignal): Promise<Route> {
  const configuration = await outputOf(startSsh(route, 'true', ['-G']), '', signal)
  const sent = [...configuration.matchAll(/^sendenv (\S+)/gm)].map(([, pattern = '']) => {
    const literal = pattern.replace(/[^\w*?]/g, String.raw`\$&`)
    return new RegExp(`^${literal.replaceAll('*', '.*').replaceAll('?', '.')}$`)
  })
  const kept = Object.entries(route.env).filter(
    ([name]) => NEEDED.test(name) || !sent.some((pattern) => pattern.test(name)),
  )
  return { ...route, env: Object.fromEntries(kept) }
}
