/** Calls as hooks know them: by Claude Code's names, with absolute paths. `withOwnNames` is the way back. */

import { resolve } from 'node:path'
import { type Fields, isRecord } from '../../../shared/json.ts'
import { textOf, type ToolUseBlock } from '../../../shared/model/blocks.ts'
import type { ToolResult } from '../../../shared/model/entries.ts'
import { asList, withOwnNames } from '../../../shared/model/tool-aliases.ts'
import { expandTilde } from '../system/folders.ts'

/** A hook is told the first, and its matcher may have any. */
const NAMES = new Map([
  ['bash', ['Bash']],
  ['read_file', ['Read']],
  ['write_file', ['Write']],
  ['edit_file', ['Edit', 'MultiEdit']],
  ['grep', ['Grep']],
  ['glob', ['Glob']],
  ['web_fetch', ['WebFetch']],
  ['todo', ['TodoWrite']],
  ['ask_user', ['AskUserQuestion']],
  ['present_plan', ['ExitPlanMode']],
  ['agent', ['Agent', 'Task']],
  ['job', ['TaskOutput', 'BashOutput']],
])

export function hookNamesOf({ name, input }: Pick<ToolUseBlock, 'name' | 'input'>): string[] {
  const stopsJob = name === 'job' && isRecord(input) && input.action === 'stop'
  return stopsJob ? ['TaskStop', 'KillShell'] : (NAMES.get(name) ?? [name])
}

const inMilliseconds = (secs: unknown) => (secs === undefined ? undefined : Number(secs) * 1000)
const listOf = (value: unknown): unknown[] => [asList(value) ?? []].flat()

const GREP_MODES = new Map<unknown, string>([
  ['lines', 'content'],
  ['files', 'files_with_matches'],
])

/** What has no equivalent keeps its own name, so that a hook can hand the whole input back. */
const INPUTS: Record<string, (input: Fields) => Fields> = {
  read_file: ({ path, ...rest }) => ({ file_path: path, ...rest }),
  write_file: ({ path, ...rest }) => ({ file_path: path, ...rest }),
  edit_file: ({ path, old, new: next, all, ...rest }) => ({
    file_path: path,
    old_string: old,
    new_string: next,
    replace_all: all ?? false,
    ...rest,
  }),
  bash: ({ timeoutSecs, background, reason, access, ...rest }) => ({
    ...rest,
    description: reason,
    timeout: inMilliseconds(timeoutSecs),
    run_in_background: background,
    ...(access === 'full' ? { dangerouslyDisableSandbox: true } : { access }),
  }),
  grep: ({ ignoreCase, context, before, after, lineNumbers, limit, mode, ...rest }) => ({
    ...rest,
    '-i': ignoreCase,
    '-C': context,
    '-B': before,
    '-A': after,
    '-n': lineNumbers,
    head_limit: limit,
    output_mode: GREP_MODES.get(mode) ?? mode,
  }),
  job: ({ id, timeoutSecs, ...rest }) => ({
    task_id: String(id),
    ...(timeoutSecs ? { timeout: inMilliseconds(timeoutSecs) } : { timeoutSecs }),
    ...rest,
  }),
  todo: ({ items }) => ({
    todos: listOf(items)
      .filter(isRecord)
      .map(({ text, status }) => ({
        content: text,
        activeForm: text,
        status: status === 'done' ? 'completed' : status,
      })),
  }),
  ask_user: ({ question, choices }) => ({
    questions: [
      { question, options: listOf(choices).map((label) => ({ label })), multiSelect: false },
    ],
  }),
  agent: ({ title, type, worktree, ...rest }) => ({
    ...rest,
    description: title,
    subagent_type: !type || type === 'general' ? 'general-purpose' : type,
    ...(worktree === true ? { isolation: 'worktree' } : { worktree }),
  }),
}

/** Where relative paths and `~` lead. */
export interface Folders {
  folder: string
  user: string
}

export function hookInputOf(call: ToolUseBlock, { folder, user }: Folders): Fields {
  const { name, input: given } = withOwnNames(call)
  if (!isRecord(given)) return {}
  if (!NAMES.has(name)) return given
  const input = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== null))
  if (typeof input.path === 'string') input.path = resolve(folder, expandTilde(input.path, user))
  return INPUTS[name]?.(input) ?? input
}

export function hookResponseOf({ name, content }: ToolResult, input: Fields): unknown {
  const text = textOf(content)
  switch (name) {
    case 'bash':
      return { stdout: text, stderr: '', interrupted: false }
    case 'read_file':
      return { type: 'text', file: { filePath: input.file_path, content: text } }
    case 'write_file':
    case 'edit_file':
      return { filePath: input.file_path, success: true }
    default: {
      const blocks = [{ type: 'text', text }]
      return NAMES.has(name) ? { content: blocks } : blocks
    }
  }
}
