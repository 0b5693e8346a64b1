/** The commands that the window carries out itself. Any other text after a slash is a message. */

import type { CommandId } from '../../../shared/commands.ts'
import { COMMANDS } from '../../../shared/commands.ts'
import { api } from '../../ipc/api.ts'
import { runCommand } from '../../stores/commands.ts'
import type { DraftHandle } from './draft.ts'

interface SlashCommand {
  name: string
  description: string
  /** Whether words may follow the name. */
  takesText?: true
  run: (draft: DraftHandle, text: string) => Promise<unknown>
}

const alias = (name: string, id: CommandId): SlashCommand => ({
  name,
  description: COMMANDS[id].label,
  run: () => runCommand(id),
})

export const SLASH_COMMANDS: SlashCommand[] = [
  {
    name: 'compact',
    description: 'Summarise the older history; add what the summary must keep',
    takesText: true,
    run: ({ sessionId }, focus) => api.compact(sessionId, focus),
  },
  alias('new', 'newSession'),
  alias('resume', 'resume'),
  alias('rename', 'rename'),
  alias('export', 'exportMarkdown'),
  alias('cost', 'cost'),
  alias('settings', 'settings'),
]

/** Whether the text was a command. If that fails later, its text comes back to an empty box. */
export function runSlashCommand(draft: DraftHandle, text: string): boolean {
  const [, name, rest = ''] = /^\/(\S+)\s*(.*)$/s.exec(text.trim()) ?? []
  const command = SLASH_COMMANDS.find((known) => known.name === name?.toLowerCase())
  if (!command || (rest && !command.takesText)) return false
  command.run(draft, rest).catch((error) => {
    draft.fail(error)
    if (!draft.store.getState().text) draft.type(text)
  })
  return true
}
