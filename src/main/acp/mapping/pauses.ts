/** How a prompt ends when its session pauses, and the commands that go on from there. */

import type { AvailableCommand, StopReason } from '@agentclientprotocol/sdk'
import type { Suggestion } from '../../../shared/model/drafts.ts'
import type { Pause } from '../../../shared/model/session-state.ts'
import { oneLine } from '../../../shared/text.ts'

export const CONTINUE = 'continue'
export const RAISE_LIMIT = 'raise-limit'

const OWN_COMMANDS = [
  { name: CONTINUE, description: 'Go on from where the session paused or was cut off' },
  { name: RAISE_LIMIT, description: 'Raise the limit that the session paused at, and go on' },
]

export const commandsOf = (suggestions: readonly Suggestion[]): AvailableCommand[] => [
  ...OWN_COMMANDS,
  ...suggestions
    .filter(({ value }) => !OWN_COMMANDS.some(({ name }) => name === value.toLowerCase()))
    .map(({ value, description = '', hint }) => ({
      name: value,
      description,
      input: { hint: hint ?? 'more to say (optional)' },
    })),
]

/** An error has none: the prompt fails with it. */
export function stopReasonOf({ reason }: Pause): StopReason {
  if (reason === 'interrupted') return 'cancelled'
  if (reason === 'refusal') return 'refusal'
  return ['max_turns', 'budget', 'timeout'].includes(reason) ? 'max_turn_requests' : 'end_turn'
}

/** The message may end in a command or in a hook's words, so the cure has a line of its own. */
export const describePause = (pause: Pause, hookRemarks: readonly string[] = []): string =>
  `${pause.reason === 'hook' ? withoutQuote(pause.message, hookRemarks) : pause.message}\n${cureFor(pause)}`

/** A hook's pause quotes its reason after a colon, which the editor may have been shown just now. */
function withoutQuote(message: string, remarks: readonly string[]): string {
  const [, lead, quote] = /^(.*?): (.+?)…?$/.exec(message) ?? []
  const wasShown = quote && remarks.some((remark) => oneLine(remark, Infinity).includes(quote))
  return wasShown ? `${lead}.` : message
}

function cureFor(pause: Pause): string {
  if (pause.reason === 'refusal' || 'isFinal' in pause) return 'Send a message in other words.'
  if (pause.reason === 'approval') return `Send /${CONTINUE} to answer.`
  if (pause.reason === 'waiting') return `Send /${CONTINUE} to try now.`
  if ('limit' in pause && pause.limit !== 'maxTurns') {
    return `Send /${RAISE_LIMIT} to raise it for this session and go on.`
  }
  if (pause.reason !== 'error' || !pause.remedy) return `Send /${CONTINUE} to go on.`
  if (pause.remedy === 'plain_text') return 'The Reprise app can continue it as plain text.'
  const mended = `Once that is mended, send /${CONTINUE}.`
  return pause.remedy === 'key' || pause.remedy === 'settings'
    ? `${mended} To set a variable, add it to this agent's "env" in your editor, and restart the agent.`
    : mended
}
