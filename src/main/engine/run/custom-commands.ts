/** Spells out the custom commands that the person called. Each `!` in one is a side effect, run once. */

import { isRecord } from '../../../shared/json.ts'
import { textBlock } from '../../../shared/model/blocks.ts'
import type { CheckEnd } from '../../../shared/model/checks.ts'
import {
  COMMAND_TEXT,
  type CommandState,
  commandStateOf,
  shellEnded,
} from '../../../shared/model/commands.ts'
import { isFromPerson, noticeEntry } from '../../../shared/model/entries.ts'
import { isModelReply, noticesOf, since } from '../../../shared/model/history.ts'
import type { ShellRun } from '../../../shared/model/notices.ts'
import { type CommandPart, isCommandPart } from '../../../shared/model/parts.ts'
import type { Confinement } from '../../../shared/model/sandbox.ts'
import { oneLine } from '../../../shared/text.ts'
import { fillShell, fillText, piecesOf, shellsIn } from '../context/command-text.ts'
import { findCommands, offerOf } from '../context/commands.ts'
import { tagged } from '../context/context-message.ts'
import { contextFoldersOf } from '../context/situation.ts'
import { placeCheck } from '../permissions/check-placement.ts'
import { decide } from '../permissions/decide.ts'
import { isOfferTrusted } from '../permissions/trust.ts'
import { markEffects } from '../sessions/lost-effects.ts'
import { commandFacts } from '../tools/bash.ts'
import { runCheckCommand } from '../tools/check-command.ts'
import type { RunCheckpoints } from './checkpoints.ts'
import { consultGuards } from './hooks-on-calls.ts'
import type { RunHooks } from './hooks.ts'
import { type Run, setActivity } from './run.ts'
import { rulesOf, toolHostOf } from './toolbox.ts'

const TIMEOUT_SECS = 120

interface Helpers {
  checkpoints: RunCheckpoints
  hooks: RunHooks
}

/** Gives the function to call before each request. */
export function createCommandSpeller(run: Run, helpers: Helpers): () => Promise<void> {
  // An earlier run left off before what is older, and the person has gone on with something else.
  const begunWith = run.history.findLast(isFromPerson)?.position ?? 0
  return async () => {
    const unanswered = since(run.history, isModelReply)
    const done = new Set(unanswered.map((entry) => commandStateOf(entry)?.partId))
    for (const { parts = [], position } of unanswered.filter(isFromPerson)) {
      for (const part of parts.filter(isCommandPart)) {
        if (!done.has(part.id)) await spellOut(run, helpers, part, position < begunWith)
      }
    }
  }
}

async function spellOut(
  run: Run,
  helpers: Helpers,
  part: CommandPart,
  isOvertaken: boolean,
): Promise<void> {
  const { name, typed } = part.command
  const { folder } = run.session
  const rights = isOvertaken ? overtaken(part) : await rightsOf(run, part)
  const warnings = new Set(rights.warning ? [rights.warning] : [])
  let text = ''
  for (const [index, piece] of piecesOf(part.text).entries()) {
    if ('text' in piece) {
      text += fillText(piece.text, typed, folder)
      continue
    }
    const shell = {
      id: `shell:${part.id}:${index}`,
      name,
      command: fillShell(piece.shell, typed, folder),
    }
    const end =
      noticesOf(run.history, 'shell').find(({ id }) => id === shell.id) ??
      rights.refusal ??
      (await runShell(run, helpers, shell))
    run.signal.throwIfAborted()
    text += inPlaceOf(shell.command, end)
    if (typeof end === 'string' && !rights.refusal) {
      warnings.add(`/${name} did not run ${oneLine(shell.command, 200)}: ${end}.`)
    }
  }
  const state: CommandState = { partId: part.id, name, allow: rights.allow }
  const words = `The user's command /${name} says:\n${tagged('command', text)}`
  await run.append(...[...warnings].map((message) => noticeEntry({ type: 'warning', message })), {
    kind: 'user',
    origin: 'nudge',
    content: [textBlock(run.redact(words))],
    source: { name: COMMAND_TEXT, label: `/${name}`, state },
  })
}

interface Rights {
  allow: string[]
  /** Why none of its shell commands runs. */
  refusal?: string
  warning?: string
}

const without = ({ command, text }: CommandPart, refusal: string, because: string): Rights => ({
  allow: [],
  refusal,
  ...(shellsIn(text).length > 0 && {
    warning: `/${command.name} went without its shell commands, since ${because}.`,
  }),
})

const overtaken = (part: CommandPart) =>
  without(
    part,
    'the user has said something else since',
    'you sent another message before they ran',
  )

/** The message holds the text as it was when it was sent, and trust is given to a file as it is. */
async function rightsOf({ engine, session }: Run, part: CommandPart): Promise<Rights> {
  const { name } = part.command
  const commands = await findCommands(contextFoldersOf(engine, session))
  const command = commands.find((each) => each.name === name && each.body === part.text)
  if (!command) return without(part, 'its file has changed', 'it changed after you sent it')
  const offer = offerOf(command, session.folder)
  if (!offer || isOfferTrusted(engine.home, session.workspace, offer)) {
    return { allow: command.allow }
  }
  return {
    allow: [],
    refusal: 'the user has not trusted it',
    warning: `/${name} went without its ${offer.holds?.join(' and ')}, since ${command.path} is not trusted as it now stands. Review it in the app, or with "reprise trust".`,
  }
}

/** A string says why it may not run. */
async function runShell(
  run: Run,
  { checkpoints, hooks }: Helpers,
  written: ShellRun,
): Promise<CheckEnd | string> {
  const { engine, session } = run
  const shell = await pastGuards(run, hooks, written)
  if (typeof shell === 'string') return shell
  const book = rulesOf(run)
  const { facts } = await commandFacts({ command: shell.command }, toolHostOf(run))
  // Trust has answered what the mode would ask. It lifts no rule.
  const { type } = await decide('bash', facts, 'all', book)
  if (type !== 'allow') return type === 'deny' ? 'a rule denies it' : 'a rule asks about it'
  const place = await placeCheck({ engine, session, book }, facts, { byHand: false })
  if ('refusal' in place) return 'this mode needs a sandbox for it, and there is none'
  return checkpoints.around(shell.id, undefined, () => execute(run, shell, place.confinement))
}

/** Guards see it as a call of bash, and may change it. A string says why it may not run. */
async function pastGuards(run: Run, hooks: RunHooks, shell: ShellRun): Promise<ShellRun | string> {
  const { id, command } = shell
  const asCall = { type: 'tool_use', id, name: 'bash', input: { command } } as const
  const { call, refusal, question } = await consultGuards(run, hooks, asCall)
  if (refusal) return 'a hook blocked it'
  if (question) return 'a hook has not passed it'
  const changed = isRecord(call.input) && call.input.command
  return typeof changed === 'string' ? { ...shell, command: changed } : 'a hook took its text away'
}

async function execute(run: Run, shell: ShellRun, confinement: Confinement | undefined) {
  const { engine, session, signal } = run
  const what = oneLine(shell.command, 100)
  signal.throwIfAborted()
  await run.commit({
    entries: [
      noticeEntry({ type: 'shell_started', ...shell, ...(confinement && { confinement }) }),
    ],
    patch: { activity: { type: 'tool', call: what } },
  })
  await markEffects(engine, session.id, run.history.at(-1), [{ callId: shell.id, what }])
  const execution = { signal, confinement, onOutput: () => {} }
  const host = toolHostOf(run)
  const end = await runCheckCommand(host, shell.command, TIMEOUT_SECS, execution, 'command')
  await run.append(shellEnded(shell, end))
  await setActivity(run, null)
  return end
}

function inPlaceOf(command: string, end: CheckEnd | string): string {
  const named = `\`${command}\``
  if (typeof end === 'string') return `[${named} was not run: ${end}.]`
  const { outcome, output, exitCode } = end
  if (outcome === 'passed') return output
  const remark =
    outcome === 'cut_off'
      ? 'was cut off, and was not run again. Outcome unknown: check what it did before you repeat it'
      : `failed${exitCode === null ? '' : ` with exit code ${exitCode}`}`
  return [output, `[${named} ${remark}.]`].filter(Boolean).join('\n')
}
