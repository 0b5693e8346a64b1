/** Which hooks are about an event. */

import { isRecord } from '../../../shared/json.ts'
import type { ToolUseBlock } from '../../../shared/model/blocks.ts'
import { parseRule } from '../../../shared/model/rules.ts'
import { withOwnNames } from '../../../shared/model/tool-aliases.ts'
import { realOr } from '../permissions/path-rules.ts'
import { findMatch, type Subject } from '../permissions/restrictions.ts'
import type { Rulebook } from '../permissions/rulebook.ts'

const LIST_OF_NAMES = /^[\w\s|,-]+$/

/**
 * `ownName` counts only in a list: an expression such as `^(?!Read)` is written for Claude Code's
 * names, and would match every one of ours.
 */
export function fitsMatcher(matcher: string, names: readonly string[], ownName?: string): boolean {
  if (matcher === '') return true
  if (!LIST_OF_NAMES.test(matcher)) return names.some((name) => new RegExp(matcher).test(name))
  const known = [...names, ...(ownName ? [ownName] : [])].map((name) => name.toLowerCase())
  return matcher
    .toLowerCase()
    .split(/\s*[|,]\s*/)
    .some((listed) => known.some((name) => name === listed || name.startsWith(`${listed}__`)))
}

/** In doubt it does, since the hook may be a guard. */
export async function meetsCondition(condition: string, call: ToolUseBlock, book: Rulebook) {
  const rule = parseRule(condition)
  if ('problem' in rule) return true
  const subject = await subjectOf(withOwnNames(call), book)
  const rules = [{ ...rule, source: { name: 'the hook', rules: {} } }]
  const match = await findMatch(rules, call.name, subject, book)
  return match !== undefined
}

async function subjectOf(
  { name, input }: ToolUseBlock,
  { runtime }: Rulebook,
): Promise<Subject | undefined> {
  if (name.startsWith('mcp__')) return { type: 'mcp', name }
  const { command, url, path, type } = isRecord(input) ? input : {}
  if (typeof command === 'string') return { type: 'command', script: command }
  if (name === 'agent') return { type: 'agent', name: typeof type === 'string' ? type : 'general' }
  const address = typeof url === 'string' && URL.parse(url)
  if (address) return { type: 'address', url: address }
  if (typeof path !== 'string') return undefined
  const writes = name === 'write_file' || name === 'edit_file'
  return { type: writes ? 'edit' : 'read', named: path, real: await realOr(runtime, path) }
}
