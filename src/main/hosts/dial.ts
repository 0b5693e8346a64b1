/** One connection to the engine on a host, or the reason why there is none. */

import { setTimeout as sleep } from 'node:timers/promises'
import { type Failure, failureOf, messageOf, UserError } from '../../shared/errors.ts'
import { type Host, type HostFault, problemWithDestination } from '../../shared/model/hosts.ts'
import { type Client, PROTOCOL_VERSION } from '../../shared/protocol/client.ts'
import type { Greeting } from '../../shared/protocol/index.ts'
import { type ConnectOptions, connectOver } from '../wire/connect.ts'
import { faultOfSsh, lastWords, quoted, versionFault } from './diagnosis.ts'
import { commandOf, whatIsMissing } from './installation.ts'
import { type Route, type Ssh, startSsh, withoutSentVariables } from './ssh.ts'

/** For all of it: the login, a server's start and recovery, and a look at what is installed. */
const DIAL_MS = 60_000
/** For ssh to end by itself, and say why. */
const EXIT_MS = 1500
/** A release without a server takes `relay` for a folder to open. */
const HAS_NO_RELAY = /^reprise: The folder .*\brelay does not exist/m

/** Its message ends with the commands, for a terminal. */
export class HostError extends UserError {
  readonly fault: HostFault

  constructor(fault: HostFault) {
    super([fault.message, ...(fault.commands ?? [])].join('\n  '), { code: 'unreachable' })
    this.fault = fault
  }
}

export const faultOf = (error: unknown): HostFault =>
  error instanceof HostError ? error.fault : { kind: 'server', message: messageOf(error) }

export interface Connection {
  /** Initialized. Closing it ends the ssh. */
  client: Client
  greeting: Greeting
  ended: Promise<HostFault>
}

export interface DialOptions extends Pick<ConnectOptions, 'onLag'> {
  /** Gives up the try, which then rejects with the signal's reason. It does not end a connection. */
  signal?: AbortSignal | undefined
  /** Passes by the person's ControlMaster. */
  ownConnection?: boolean
}

/** Rejects with a `HostError`. */
export async function dial(
  name: string,
  host: Host,
  env: NodeJS.ProcessEnv,
  { signal: given, ownConnection, onLag }: DialOptions = {},
): Promise<Connection> {
  const problem = problemWithDestination(host.ssh)
  if (problem) throw new HostError({ kind: 'name', message: problem })
  const signal = AbortSignal.any([AbortSignal.timeout(DIAL_MS), ...(given ? [given] : [])])
  const route = await withoutSentVariables({ destination: host.ssh, env, ownConnection }, signal)
  const check = await import('../../shared/protocol/schema/checks.ts')
  given?.throwIfAborted()

  const ssh = startSsh(route, `${commandOf(host)} relay`)
  const client = connectOver({ input: ssh.stdout, output: ssh.stdin }, { check, onLag })
  void client.ended.then(() => sleep(EXIT_MS, null, { ref: false })).then(ssh.kill)
  signal.addEventListener('abort', ssh.kill)
  try {
    signal.throwIfAborted()
    const greeting = await client.initialize({ version: PROTOCOL_VERSION })
    return { client, greeting, ended: client.ended.then((why) => lossOf(name, why)) }
  } catch (error) {
    client.close()
    const failure = failureOf(error)
    const why = failure.code === 'link_lost' ? await client.ended : failure
    const fault = await whyNot({ name, host, route, ssh, signal }, why)
    given?.throwIfAborted()
    throw new HostError(fault)
  } finally {
    signal.removeEventListener('abort', ssh.kill)
  }
}

const lossOf = (name: string, { code, message }: Failure): HostFault =>
  code === 'link_lost'
    ? { kind: 'network', message: `The link to ${name} was lost.` }
    : { kind: 'server', message: `The link to ${name} ended. ${quoted(message)}` }

interface Attempt {
  name: string
  host: Host
  route: Route
  ssh: Ssh
  signal: AbortSignal
}

async function whyNot(attempt: Attempt, { code, message }: Failure): Promise<HostFault> {
  const { name, host, route, ssh, signal } = attempt
  const refusal = (words: string): HostFault => ({
    kind: 'server',
    message: `Reprise on ${name} does not start. ${words}`.trim(),
  })
  if (code === 'version_mismatch') {
    return versionFault(name, host, quoted(message.replace(/: update the older.*/, '')))
  }
  if (code !== 'link_lost' && !signal.aborted) return refusal(quoted(message))

  const end = await ssh.ended
  const fault = faultOfSsh(name, host, end)
  if (fault) return fault
  if (HAS_NO_RELAY.test(end.stderr)) return versionFault(name, host, 'It is too old to serve.')
  const words = end.stderr.trim()
    ? lastWords(end.stderr.replace(/^reprise: /gm, ''))
    : `The command ended with the status ${end.status} and said nothing.`
  return (await whatIsMissing(name, host, route, signal)) ?? refusal(words)
}
