/** Other machines that run Reprise, which the system's `ssh` reaches. */

import * as z from 'zod'
import { inert, oneLine } from '../text.ts'
import type { ToolLabels } from './tools.ts'

/** `ssh` is checked when it is dialled, so that a bad one costs only its own host. */
export const hostSchema = z.object({
  /** A destination for the `ssh` on the PATH. */
  ssh: z.string().trim().min(1),
  /** The shell words that start Reprise there. */
  command: z.string().trim().min(1).optional(),
})

export type Host = z.infer<typeof hostSchema>

/** Why a host cannot be used. */
export interface HostFault {
  kind:
    | 'no_ssh'
    /** The destination is malformed, or names no machine. */
    | 'name'
    /** The person's ssh configuration does not load. */
    | 'config'
    | 'network'
    | 'host_key'
    | 'login'
    | 'no_node'
    | 'no_reprise'
    /** Reprise is there, but only a login shell finds it. */
    | 'path'
    | 'version'
    /** Reprise starts there, and then refuses or fails. */
    | 'server'
  /** The cause and the cure. It leads up to `commands`. */
  message: string
  /** To run in a terminal on this machine, in this order. */
  commands?: string[]
  /** What the host's `command` should be. The host proposed it, so only the person may adopt it. */
  suggestedCommand?: string
}

export type HostState =
  /** `fault` is why the try before this one failed. */
  | { status: 'connecting'; fault?: HostFault }
  | { status: 'connected'; greeting: { userFolder: string; toolLabels: ToolLabels } }
  | { status: 'unreachable'; fault: HostFault; retryAt: number }

/** `ssh://me@build.example.com:2222` is `build`. An address in figures stays whole. */
export function nameForHost(destination: string): string {
  const machine = destination
    .trim()
    .replace(/^ssh:\/\//, '')
    .replace(/^.*@/, '')
    .replace(/^([^:]*):\d+\/?$/, '$1')
  return /^[\d.]+$/.test(machine) ? machine : machine.replace(/\..*/, '')
}

const MAX_DESTINATION_CHARS = 255

/** ssh hands parts of a destination to a shell, as the `%h` and `%r` of a ProxyCommand. */
export function problemWithDestination(destination: string): string | null {
  const fits =
    destination.length <= MAX_DESTINATION_CHARS &&
    /^[\p{L}\p{N}_.@:%+=/[\]-]+$/u.test(destination) &&
    !/(^|[@/[])-/.test(destination)
  return fits
    ? null
    : `${JSON.stringify(inert(oneLine(destination, 60)))} is not a destination. Give a name from ~/.ssh/config, user@machine or ssh://user@machine:port, and put any options in ~/.ssh/config.`
}
