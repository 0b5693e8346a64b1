/** What the sandbox makes of a shell command in each mode, before any rule has had its say. */

import type { ApprovalMode, PermissionRequest } from '../../../shared/model/approvals.ts'
import { NETWORK_RULE } from '../../../shared/model/rules.ts'
import type { Confinement } from '../../../shared/model/sandbox.ts'

/** What the decision needs to know to put a shell command in the sandbox. */
export interface ShellCall {
  /** Whether this machine has a sandbox that passed its probe. */
  confinable: boolean
  /** Whether it is made only of well-known reading commands, such as `ls` and `git log`. */
  onlyReads: boolean
  /** What the model asks for beyond the sandbox, and why. */
  access?: 'network' | 'full'
  reason?: string
}

/** Null where the command is decided on as if there were no sandbox. */
export type Placement =
  | { type: 'confined'; confinement: Confinement }
  /** Confined too, but the person has to grant it the network. */
  | { type: 'network'; confinement: Confinement }
  | { type: 'full' }
  /** A reading command in plan mode, with no sandbox to run it in. */
  | { type: 'exposed' }
  | null

const READ_ONLY: Placement = {
  type: 'confined',
  confinement: { files: 'read-only', network: false },
}

/** `network` is the setting that gives it to every command in `auto`. */
export function placementOf(
  { confinable, onlyReads, access }: ShellCall,
  { mode, outside, network }: { mode: ApprovalMode; outside: boolean; network: boolean },
): Placement {
  if (mode === 'all') return null
  if (mode === 'plan') {
    if (access) return null
    return confinable ? READ_ONLY : onlyReads ? { type: 'exposed' } : null
  }
  if (!confinable) return null
  if (mode !== 'auto') return onlyReads && !outside && !access ? READ_ONLY : null
  if (access === 'full') return { type: 'full' }
  return access && !network
    ? { type: 'network', confinement: { files: 'workspace', network: true } }
    : { type: 'confined', confinement: { files: 'workspace', network } }
}

/** The usual question about a command, reworded for what a yes would open. */
export function reworded(
  usual: PermissionRequest,
  placement: Placement,
  reason: string | undefined,
): PermissionRequest {
  const { kind, title, preview } = usual
  const request = { kind, preview, ...(reason?.trim() && { reason: reason.trim() }) }
  switch (placement?.type) {
    case 'network':
      return {
        ...request,
        title: 'Let this command use the network?',
        warning:
          'That also opens the services on the machine that runs it, such as databases and dev servers. Its files stay confined.',
        rules: [NETWORK_RULE],
      }
    case 'full':
      return {
        ...request,
        title: 'Run this command outside the sandbox?',
        warning: 'It could read and change all that you can.',
        rules: [],
      }
    case 'confined':
      return { ...request, title, rules: [] }
    case 'exposed':
      return {
        ...usual,
        warning:
          `There is no sandbox to keep it from changing files. ${usual.warning ?? ''}`.trim(),
        rules: [],
      }
    case undefined:
      return usual
  }
}
