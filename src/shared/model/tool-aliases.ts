/**
 * Claude Code's names for the built-in tools' arguments, which models send out of habit. A call is
 * stored and sent back as it came, so whatever reads its input does so through `withOwnNames`.
 */

import * as z from 'zod'
import { type Fields, isRecord, parseJson } from '../json.ts'
import { oneLine } from '../text.ts'

/** The tool's own name for it, or what its value amounts to: null for one that has no equivalent. */
type Alias = string | ((value: unknown, input: Fields) => Fields | null)

const ALIASES: Record<string, Record<string, Alias>> = {
  read_file: { file_path: 'path' },
  write_file: { file_path: 'path' },
  edit_file: { file_path: 'path', old_string: 'old', new_string: 'new', replace_all: 'all' },
  bash: {
    timeout: fromMilliseconds,
    run_in_background: 'background',
    description: (text, { reason }) => ({ reason: reason ?? text }),
    dangerouslyDisableSandbox: (isOff) => choose(isOff, { true: { access: 'full' }, false: {} }),
  },
  job: {
    bash_id: 'id',
    shell_id: 'id',
    task_id: 'id',
    filter: 'pattern',
    timeout: fromMilliseconds,
  },
  grep: {
    '-i': 'ignoreCase',
    '-C': 'context',
    '-B': 'before',
    '-A': 'after',
    '-n': 'lineNumbers',
    // A part of a line could be a part of a secret, which the redactor would not know.
    '-o': (isOnlyMatch) => choose(isOnlyMatch, { false: {} }),
    head_limit: 'limit',
    output_mode: (mode) =>
      choose(mode, {
        content: { mode: 'lines' },
        files_with_matches: { mode: 'files' },
        count: { mode: 'count' },
      }),
  },
  todo: { todos: fromTodos },
  ask_user: { questions: fromQuestions },
  agent: {
    description: 'title',
    subagent_type: 'type',
    isolation: (how) => choose(how, { worktree: { worktree: true } }),
    run_in_background: (isOn) => choose(isOn, { false: {} }),
  },
}

const own = <Value>(table: Record<string, Value>, key: string): Value | undefined =>
  Object.hasOwn(table, key) ? table[key] : undefined

const choose = (value: unknown, choices: Record<string, Fields>): Fields | null =>
  own(choices, String(value).toLowerCase()) ?? null

/** An alias that has no equivalent, or contradicts another argument, stays, for the tool to refuse. */
export function withOwnNames<Call extends { name: string; input: unknown }>(call: Call): Call {
  const aliases = own(ALIASES, call.name)
  const { input: given } = call
  if (!aliases || !isRecord(given) || !Object.keys(given).some((name) => own(aliases, name))) {
    return call
  }
  const input = new Map(Object.entries(given).filter(([, value]) => value !== null))
  for (const [name, value] of Object.entries(given)) {
    const alias = own(aliases, name)
    if (!alias || value === null) continue
    const meant = typeof alias === 'string' ? { [alias]: value } : alias(value, given)
    const fields = Object.entries(meant ?? {})
    const agrees = fields.every(([field, it]) => isSame(input.get(field) ?? it, it))
    if (!meant || !agrees) continue
    input.delete(name)
    for (const [field, it] of fields) input.set(field, it)
  }
  return { ...call, input: Object.fromEntries(input) }
}

const isSame = (a: unknown, b: unknown) => asText(a) === asText(b)

/** `"2"` and `"true"` are read as what they stand for. */
const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value))

/** Every name that a field of a tool may come under, its own first. */
export function namesOf(tool: string, field: string): string[] {
  const aliases = Object.entries(own(ALIASES, tool) ?? {})
  return [field, ...aliases.filter(([, alias]) => alias === field).map(([name]) => name)]
}

/** Some models send a list as its JSON. */
export const asList = (value: unknown): unknown =>
  typeof value === 'string' && value.trimStart().startsWith('[')
    ? (parseJson(value) ?? value)
    : value

function fromMilliseconds(ms: unknown): Fields | null {
  return Number(ms) > 0 ? { timeoutSecs: Number(ms) / 1000 } : null
}

function fromTodos(value: unknown): Fields | null {
  const todos = asList(value)
  if (!Array.isArray(todos) || !todos.every(isRecord)) return null
  // `activeForm` says `content` again, and the other two are the list's order.
  const items = todos.map(({ content, status, activeForm: _a, id: _i, priority: _p, ...rest }) => ({
    text: content,
    status: status === 'completed' ? 'done' : status,
    ...rest,
  }))
  return { items }
}

function fromQuestions(value: unknown): Fields | null {
  const option = z.object({ label: z.string(), description: z.string().optional() })
  const single = z.object({
    question: z.string(),
    options: z.array(option).default([]),
    multiSelect: z.literal(false).optional(),
  })
  const [asked] = z.tuple([single]).safeParse(asList(value)).data ?? []
  if (!asked) return null
  const choices = asked.options.map(({ label, description }) =>
    oneLine(description ? `${label}: ${description}` : label, 300),
  )
  return { question: asked.question, choices }
}
