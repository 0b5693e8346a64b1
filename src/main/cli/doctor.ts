/** `reprise doctor`. */

import { failureOf, messageOf } from '../../shared/errors.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { HEALTH_CHECKS, type HealthCheck } from '../../shared/protocol/settings.ts'
import { EXIT } from './exit-status.ts'
import { providerNamed } from './model-flags.ts'
import { describeFindings } from './findings.ts'
import { currentFolder } from './folders.ts'
import { forTarget, hostName } from './target.ts'
import { inert, print } from './terminal.ts'
import { withConnection } from './with-client.ts'

const indented = (text: string) => text.replaceAll('\n', '\n      ')

interface Flags {
  provider?: string
  model?: string
}

export const doctorCommand = (flags: Flags): Promise<number> =>
  withConnection((client) => examine(client, flags)).catch((error: unknown) => {
    const { code, message } = failureOf(error)
    if (code !== 'unreachable' && code !== 'link_lost') throw error
    print(`FAIL  Host: ${indented(message)}`)
    return EXIT.error
  })

async function examine(client: Client, flags: Flags): Promise<number> {
  const host = hostName()
  if (host !== undefined) {
    const start = performance.now()
    await client.listRuns()
    const roundTrip = Math.ceil(performance.now() - start)
    print(`ok    Host: ${host} answers in ${roundTrip} ms. All that follows was checked there`)
  }
  const { settings } = await client.getSettings()
  const provider = providerNamed(flags.provider, settings)
  const failed = new Set<HealthCheck>()
  for (const check of HEALTH_CHECKS) {
    if (check === 'Endpoint' && failed.has('Key')) continue
    try {
      const found = await client.checkHealth({ check, provider, model: flags.model || undefined })
      print(inert(`ok    ${check}: ${indented(found)}`))
    } catch (error) {
      print(inert(`FAIL  ${check}: ${indented(forTarget(messageOf(error)))}`))
      failed.add(check)
    }
  }
  // Reprise works without one, so its lack is no failure.
  const sandbox = await client.getSandbox({})
  const line = sandbox.available
    ? `ok    Sandbox: ${sandbox.name} kept a trial command in its folder and off the network`
    : `note  Sandbox: none, so the mode auto asks before commands. ${sandbox.problem}`
  print(inert(line))
  const others = Object.keys(settings.providers).filter((name) => name !== settings.provider)
  if (provider === undefined && others.length > 0) {
    print(inert(`note  Not tried: ${others.join(', ')}. Add --provider <name> to try one.`))
  }
  const hosts = host === undefined ? Object.keys(settings.hosts) : []
  if (hosts.length > 0) print(`note  Not tried: ${hosts.join(', ')}. Add --host <name> to try one.`)
  const workspace = currentFolder()
  const found = workspace ? await client.describeSetup({ workspace }) : []
  if (found.length > 0) print(`\nThe set-up for this folder\n${describeFindings(found)}`)
  if (failed.has('Settings')) return EXIT.usage
  return failed.size > 0 ? EXIT.error : EXIT.completed
}
