/** Other agents' tools under the names of ours, so that they are drawn alike and asked for rightly. */

import { type Fields, isRecord, recordOf, recordsIn } from '../../../shared/json.ts'
import type { ToolUseBlock } from '../../../shared/model/blocks.ts'
import { withOwnNames } from '../../../shared/model/tool-aliases.ts'
import { stringOf } from './format.ts'

/** Null where this call has no equivalent. */
type Translation = string | ((input: Fields) => [name: string, input: Fields] | null)

function fromShell({ cmd, command = cmd, workdir }: Fields): [string, Fields] {
  const words = Array.isArray(command) ? command.map(String) : [stringOf(command)]
  const isScript = words.length === 3 && /^-l?c$/.test(words[1] ?? '')
  const line = isScript ? words[2] : words.length > 1 ? words.map(quoted).join(' ') : words[0]
  return ['bash', { command: line ?? '', ...(typeof workdir === 'string' && { workdir }) }]
}

const quoted = (word: string) =>
  /^[\w./=:@%+,-]+$/.test(word) ? word : `'${word.replaceAll("'", String.raw`'\''`)}'`

function fromEdits({ path, edits, ...only }: Fields): [string, Fields] | null {
  const [edit, ...more] = edits ? recordsIn(edits) : [only]
  if (!edit || more.length > 0) return null
  return ['edit_file', { path, old: edit.oldText, new: edit.newText }]
}

const TRANSLATIONS = new Map<string, Translation>(
  Object.entries({
    // Claude Code
    Bash: 'bash',
    Read: 'read_file',
    Write: 'write_file',
    Edit: 'edit_file',
    Glob: 'glob',
    Grep: 'grep',
    TodoWrite: 'todo',
    WebFetch: 'web_fetch',
    // Codex
    exec_command: fromShell,
    shell: fromShell,
    shell_command: fromShell,
    view_image: 'read_file',
    // pi, whose timeout is in seconds
    bash: fromShell,
    read: 'read_file',
    write: 'write_file',
    edit: fromEdits,
  }),
)

/** The strictest API's limit. */
const MAX_NAME_LENGTH = 64

export function callOf(id: unknown, foreignName: unknown, foreignInput: unknown): ToolUseBlock {
  const given = stringOf(foreignName)
  const fields =
    isRecord(foreignInput) || foreignInput === undefined
      ? recordOf(foreignInput)
      : { input: foreignInput }
  const translation = TRANSLATIONS.get(given) ?? given
  const [name, input] =
    typeof translation === 'string'
      ? [translation, fields]
      : (translation(fields) ?? [given, fields])
  const accepted = name.replace(/[^\w-]/g, '_').slice(0, MAX_NAME_LENGTH) || 'tool'
  return withOwnNames({ type: 'tool_use', id: stringOf(id), name: accepted, input })
}
