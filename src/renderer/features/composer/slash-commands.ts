/** The slash commands that the window carries out itself. The engine sees to all others. */

import { type CommandId, COMMANDS } from '../../../shared/commands.ts'
import { CallError, isLinkFailure } from '../../../shared/errors.ts'
import { parseSlash, type Suggestion } from '../../../shared/model/drafts.ts'
import { api } from '../../ipc/api.ts'
import { runCommand, useHandlers } from '../../stores/commands.ts'
import { hostOf } from '../../stores/sessions.ts'
import type { DraftHandle } from './draft.ts'

const WINDOW_COMMANDS = new Map<string, CommandId>([
  ['new', 'newSession'],
  ['resume', 'resume'],
  ['rename', 'rename'],
  ['export', 'exportMarkdown'],
  ['cost', 'cost'],
  ['settings', 'settings'],
])

const EXPORTS = new Map<string, CommandId>([
  ['markdown', 'exportMarkdown'],
  ['json', 'exportJson'],
])

/** A custom command or a skill keeps its name, as on the command line. Ours are in the menus too. */
const isAmong = (commands: Suggestion[], name: string) =>
  commands.some(({ value }) => value.toLowerCase() === name)

const HOST_PATIENCE_MS = 3000

/** What is sent from the box next waits for a command, so that cannot wait out a silent link. */
function unlessSilent<Result>(sessionId: string, call: Promise<Result>): Promise<Result> {
  const host = hostOf(sessionId)
  if (host === undefined) return call
  const silence = new CallError({ code: 'link_lost', message: `${host} has not answered yet.` })
  return Promise.race([
    call,
    new Promise<never>((_, reject) => setTimeout(reject, HOST_PATIENCE_MS, silence)),
  ])
}

/** The window's own commands work also while a host is away. */
const enginesCommands = (sessionId: string): Promise<Suggestion[]> =>
  unlessSilent(sessionId, api.listSlashCommands({ sessionId })).catch((error: unknown) =>
    isLinkFailure(error) ? [] : Promise.reject(error),
  )

/** Null if the text is no such command. One that is refused never goes to the model by itself. */
export async function runSlashCommand(
  { sessionId }: DraftHandle,
  text: string,
): Promise<'done' | { refusal: string } | null> {
  const { name, rest } = parseSlash(text)
  const command = WINDOW_COMMANDS.get(name)
  if (!command || isAmong(await enginesCommands(sessionId), name)) return null
  if (name === 'rename' && rest) {
    await unlessSilent(sessionId, api.updateSession({ sessionId, title: rest }))
    return 'done'
  }
  const chosen = rest ? name === 'export' && EXPORTS.get(rest.toLowerCase()) : command
  if (!chosen) {
    const takes = name === 'export' ? '“markdown” or “json”' : 'no words'
    return { refusal: `/${name} takes ${takes} after it.` }
  }
  if (!useHandlers.getState().has(chosen)) return { refusal: `There is nothing to ${name} now.` }
  void runCommand(chosen)
  return 'done'
}

/** Those that start with the query come first. */
export async function suggestCommands(sessionId: string, typed: string): Promise<Suggestion[]> {
  const placeIn = ({ value }: Suggestion) => value.toLowerCase().indexOf(typed.toLowerCase())
  const own = [...WINDOW_COMMANDS].map(([value, id]) => ({
    value,
    description: COMMANDS[id].label,
  }))
  const engines = await enginesCommands(sessionId)
  return [...engines, ...own.filter(({ value }) => !isAmong(engines, value))]
    .filter((suggestion) => placeIn(suggestion) >= 0)
    .sort((a, b) => placeIn(a) - placeIn(b))
}
