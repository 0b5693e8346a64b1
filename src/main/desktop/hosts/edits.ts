/** Adding a host to the settings, and taking one out. */

import { isDeepStrictEqual } from 'node:util'
import { UserError } from '../../../shared/errors.ts'
import {
  type Host,
  type HostFault,
  nameForHost,
  problemWithDestination,
} from '../../../shared/model/hosts.ts'
import type { Client } from '../../../shared/protocol/client.ts'
import { dial, faultOf } from '../../hosts/dial.ts'

interface HostDraft {
  name: string
  destination: string
  command: string
  replace?: boolean
}

const NAME = /^[\p{L}\p{N}][\p{L}\p{N} ._@-]{0,59}$/u

async function savedHosts(local: Client): Promise<Record<string, Host>> {
  const { settings, problem } = await local.getSettings()
  if (problem) throw new UserError(problem)
  return settings.hosts
}

export async function addHost(
  local: Client,
  env: NodeJS.ProcessEnv,
  { destination, command, replace, ...draft }: HostDraft,
  signal: AbortSignal,
): Promise<HostFault | null> {
  const problem = problemWithDestination(destination)
  if (problem) return { kind: 'name', message: problem }
  const name = draft.name || nameForHost(destination)
  const host = { ssh: destination, ...(command && { command }) }
  if (!replace && !NAME.test(name)) {
    throw new UserError('Name the host with up to 60 letters, digits, spaces, dots or dashes.')
  }

  async function withHost(): Promise<Record<string, Host>> {
    const hosts = await savedHosts(local)
    if (!replace && Object.hasOwn(hosts, name)) {
      throw new UserError(`There is a host named ${name} already: choose another name.`)
    }
    const [twin] =
      Object.entries(hosts).find(([other, it]) => other !== name && isDeepStrictEqual(it, host)) ??
      []
    if (twin) throw new UserError(`${destination} is a host already, under the name ${twin}.`)
    return { ...hosts, [name]: host }
  }

  await withHost()
  const fault = await dial(name, host, env, { signal }).then(
    ({ client }) => (client.close(), null),
    faultOf,
  )
  if (signal.aborted) throw new UserError('The check was cancelled, and nothing was saved.')
  // The file may have changed during the check.
  if (!fault) await local.saveSetting({ key: 'hosts', value: await withHost() })
  return fault
}

export async function removeHost(local: Client, name: string): Promise<void> {
  const { [name]: _removed, ...others } = await savedHosts(local)
  await local.saveSetting({
    key: 'hosts',
    value: Object.keys(others).length > 0 ? others : undefined,
  })
}
