/** How to go on from a pause, given the flags that led to it. */

import {
  APPROVAL_MODES,
  type ApprovalMode,
  type PermissionRequest,
} from '../../shared/model/approvals.ts'
import { offeredRules } from '../../shared/model/rules.ts'
import type { Pause } from '../../shared/model/session-state.ts'
import { DEMO } from '../../shared/model/session.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { reprise } from './target.ts'

/** The flags that hold for one command only. The session remembers all others. */
export interface CommandFlags {
  json?: boolean
  result?: boolean
  unattended?: boolean
  wait?: boolean
}

export function commandFor(verb: string, id: string, flags: CommandFlags, words: string[] = []) {
  const kept = (['json', 'result', 'unattended', 'wait'] as const).filter((flag) => flags[flag])
  return [reprise(), verb, id, ...words, ...kept.map((flag) => `--${flag}`)].join(' ')
}

export async function adviceFor(
  client: Client,
  id: string,
  pause: Pause,
  flags: CommandFlags,
): Promise<string> {
  const command = (verb: string, ...words: string[]) => commandFor(verb, id, flags, words)
  const resume = command('resume')

  if (pause.reason === 'model_switched') {
    return `${resume}  (or add --model ${pause.from} to switch back)`
  }
  if (pause.reason === 'check_failed') return `${resume}  (or add --no-until to drop the check)`
  if (pause.reason === 'refusal' || 'isFinal' in pause) return command('resume', '"<other words>"')
  if (pause.reason === 'error' && pause.remedy === 'model') return command('resume', '--model <id>')
  if (pause.reason === 'error' && pause.remedy === 'settings' && (await lostProvider(client, id))) {
    return command('resume', '--provider <name, or anthropic>')
  }
  if (pause.reason === 'error' && pause.remedy === 'folder') {
    return `${reprise()} locate ${id} <folder> && ${resume}`
  }
  if ('limit' in pause && pause.limit !== 'maxTurns') {
    const variable = (await client.getSettings()).overridden[pause.limit]
    return `${resume}  (once you have raised ${variable ?? `${pause.limit} in the settings`})`
  }
  if (pause.reason !== 'approval') return resume

  const { ask, later = [] } = pause
  if (ask.kind === 'question') return command('resume', '"<your answer>"')
  if (ask.kind === 'plan') {
    return `${command('resume', '"<what to change>"')}, or accept the plan with ${command('approve', '[--approve <mode>]')}`
  }
  const requests = [ask, ...later.map((request) => request.ask)]
  const { options } = await client.getSession({ sessionId: id })
  const ways = releasingFlags(requests, options.approve).map((flag) => `, or add ${flag}`)
  const approve = command('approve', ...(later.length > 0 ? ['[--all]'] : []))
  return `${resume}  (at a terminal${ways.join('')}), or answer with ${approve} or ${command('deny')}`
}

async function lostProvider(client: Client, sessionId: string): Promise<boolean> {
  const { provider } = (await client.getSession({ sessionId })).options
  const { settings, problem } = await client.getSettings()
  const isNamed = provider !== null && provider !== DEMO
  return isNamed && !problem && !Object.hasOwn(settings.providers, provider)
}

/** Only those with which all the waiting calls would run. */
function releasingFlags(requests: PermissionRequest[], mode: ApprovalMode): string[] {
  // A looser mode would not let a plan's call run, but end the planning.
  const looser = mode === 'plan' ? [] : APPROVAL_MODES.slice(APPROVAL_MODES.indexOf(mode) + 1)
  const modes = looser.filter((each) => requests.every((request) => runsIn(each, request)))
  const rules = requests.every((it) => it.rules.length > 0) ? offeredRules(requests) : []
  return [
    modes.length > 0 ? `--approve ${modes.join(', ').replace(/, (?=\w+$)/, ' or ')}` : '',
    rules.map((rule) => `--allow '${rule.replaceAll("'", String.raw`'\''`)}'`).join(' '),
  ].filter(Boolean)
}

function runsIn(mode: ApprovalMode, request: PermissionRequest): boolean {
  const { restricted, preview, warning, offersAuto = false } = request
  if (restricted) return false
  const isPlainEdit = preview.type === 'diff' && !warning
  return mode === 'all' || isPlainEdit || (mode === 'auto' && offersAuto)
}
