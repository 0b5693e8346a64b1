/** What ssh said as it failed, put plainly and with the cure. */

import { codeOf } from '../../shared/errors.ts'
import type { Host, HostFault } from '../../shared/model/hosts.ts'
import { inert, oneLine, quotedIfNeeded } from '../../shared/text.ts'
import { commandOf, installCommands, onHost } from './installation.ts'
import type { SshEnd } from './ssh.ts'

/** A host's words, fit to stand in a sentence of ours. */
export const quoted = (text: string): string => inert(oneLine(text, 600)).replace(/\.?$/, '.')

export const lastWords = (stderr: string): string =>
  quoted(stderr.trim().split('\n').slice(-3).join(' '))

/** Null if ssh got as far as running the command. */
export function faultOfSsh(name: string, host: Host, end: SshEnd): HostFault | null {
  const { status, stderr, error } = end
  if (error) {
    const cause =
      codeOf(error) === 'ENOENT' ? 'is not on the PATH' : `did not start (${error.message})`
    return { kind: 'no_ssh', message: `ssh ${cause}: install the OpenSSH client.` }
  }
  if (status !== 255 && status !== null) return null
  const said = (pattern: RegExp) =>
    pattern
      .exec(stderr)
      ?.slice(1)
      .map((it) => inert(it ?? ''))
  const destination = quotedIfNeeded(host.ssh)

  if (
    said(/bad configuration option|Bad owner or permissions|Can't open user config|: line \d+: /i)
  ) {
    return { kind: 'config', message: `ssh cannot use its configuration: ${lastWords(stderr)}` }
  }
  const [unknown] = said(/Could not resolve hostname (\S+): (?!Temporary)/) ?? []
  if (unknown) {
    const port = /^[^:/]+:\d+$/.test(host.ssh) ? ` With a port, write ssh://${host.ssh}.` : ''
    return {
      kind: 'name',
      message: `No machine is known as ${unknown}: check the spelling, ~/.ssh/config and any VPN that it needs.${port}`,
    }
  }
  if (said(/HOST IDENTIFICATION HAS CHANGED|REVOKED HOST KEY/)) {
    const [file, entry] = said(/ssh-keygen -f ["'](.+)["'] -R ["'](.+)["']/) ?? []
    const [changed] = said(/Host key for (\S+) has changed/) ?? []
    const old = entry ?? changed
    const from = file ? `-f ${quotedIfNeeded(file)} ` : ''
    return {
      kind: 'host_key',
      message: `The host key of ${old ?? name} is not the one that ssh knows. The machine was reinstalled, or another is posing as it. Only once its owner confirms the new key, replace the old one:`,
      commands: [
        ...(old ? [`ssh-keygen ${from}-R ${quotedIfNeeded(old)}`] : []),
        `ssh ${destination}`,
      ],
    }
  }
  if (said(/Host key verification failed/)) {
    return {
      kind: 'host_key',
      message: `ssh does not know the host key of ${name} yet, or that of a jump host on the way. Connect once in a terminal, and compare the fingerprint before you accept it:`,
      commands: [`ssh ${destination}`],
    }
  }
  const [account] = said(/(\S+): Permission denied \(/) ?? []
  if (account || said(/Too many authentication failures|Permission denied \(/)) {
    return {
      kind: 'login',
      message: `The login${account ? ` as ${account}` : ` to ${name}`} was refused, and Reprise never asks for a password or a passphrase. Load your key into the ssh agent, and if the host does not know it yet, copy it there:`,
      commands: ['ssh-add', `ssh-copy-id ${destination}`],
    }
  }
  if (said(/Connection refused/)) {
    const [machine, port] = said(/connect to host (\S+) port (\d+)/) ?? []
    return {
      kind: 'network',
      message: `${name} refused the connection${machine ? ` (${machine}, port ${port})` : ''}: check that sshd runs there, and on that port.`,
    }
  }
  if (said(/No route to host|is unreachable|is down|timed out|Temporary failure/)) {
    return {
      kind: 'network',
      message: `${name} does not answer: check that it is on, and this machine's network or VPN. ${lastWords(stderr)}`,
    }
  }
  const message = stderr.trim()
    ? `The connection to ${name} was closed. ${lastWords(stderr)}`
    : `${name} does not answer: check that it is on, and this machine's network or VPN.`
  return { kind: 'network', message }
}

/** A server that was started before an update goes on as the old version until it is stopped. */
export const versionFault = (name: string, host: Host, cause: string): HostFault => ({
  kind: 'version',
  message: `Reprise on ${name} is of another version. ${cause} To put this version there, run these in a clone of it. The last pauses the runs there:`,
  commands: [...installCommands(host), onHost(host, `${commandOf(host)} serve --stop`)],
})
