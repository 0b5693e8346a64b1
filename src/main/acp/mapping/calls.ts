/** A tool call as an editor shows it: its row, its output, and its change to a file. */

import { resolve } from 'node:path'
import type { ToolCall, ToolCallContent, ToolKind } from '@agentclientprotocol/sdk'
import { isRecord } from '../../../shared/json.ts'
import type { ToolUseBlock } from '../../../shared/model/blocks.ts'
import { withOwnNames } from '../../../shared/model/tool-aliases.ts'
import { labelOf, mainArgument, type ToolLabels } from '../../../shared/model/tools.ts'
import { fenced, oneLine } from '../../../shared/text.ts'

export const MAX_TITLE_CHARS = 200

const KINDS = new Map<string, ToolKind>([
  ['read_file', 'read'],
  ['write_file', 'edit'],
  ['edit_file', 'edit'],
  ['bash', 'execute'],
  ['job', 'execute'],
  ['grep', 'search'],
  ['glob', 'search'],
  ['web_fetch', 'fetch'],
  ['todo', 'think'],
  ['agent', 'think'],
  ['present_plan', 'switch_mode'],
])

export type Row = Omit<ToolCall, 'toolCallId'>

export function rowOf(call: ToolUseBlock, folder: string, labels: ToolLabels): Row {
  const { name, input } = withOwnNames(call)
  const label = labelOf(labels, name)
  const kind = KINDS.get(name) ?? 'other'
  const { path, offset } = isRecord(input) ? input : {}
  const line = Number.isInteger(offset) && Number(offset) > 0 ? { line: Number(offset) } : {}
  const isOnFile = (kind === 'read' || kind === 'edit') && typeof path === 'string'
  return {
    title: oneLine(`${label?.verb ?? name} ${mainArgument(input, label) ?? ''}`, MAX_TITLE_CHARS),
    kind,
    rawInput: call.input,
    ...(isOnFile &&
      !path.startsWith('~') && { locations: [{ path: resolve(folder, path), ...line }] }),
  }
}

/** Editors read it as Markdown. */
export const prose = (text: string): ToolCallContent => ({
  type: 'content',
  content: { type: 'text', text },
})

export const verbatim = (text: string): ToolCallContent => prose(fenced(text.trimEnd()))

const NO_NEWLINE = '\\ No newline'

/**
 * The old and the new text of each hunk of a unified diff. Whole files are not in the history, and
 * those on disk have moved on by the time of a replay.
 */
export function changesOf(diff: string, folder: string, realPath?: string): ToolCallContent[] {
  const [header = '', ...hunks] = diff.split(/(?<=\n)@@ .*\n/)
  const path = realPath ?? resolve(folder, /^\+\+\+ b\/(.*)/m.exec(header)?.[1] ?? '')
  const isNew = header.startsWith('--- /dev/null')
  if (hunks.length === 0) return [verbatim(diff)]
  return hunks.flatMap((hunk): ToolCallContent[] => {
    const lines = hunk.split('\n')
    const side = (mark: string) =>
      lines
        .map((line, at) => (lines[at + 1]?.startsWith(NO_NEWLINE) ? line : `${line}\n`))
        .filter((line) => line.startsWith(' ') || line.startsWith(mark))
        .map((line) => line.slice(1))
        .join('')
    const cuts = lines.filter((line) => line.startsWith('\\') && !line.startsWith(NO_NEWLINE))
    return [
      { type: 'diff', path, oldText: isNew ? null : side('-'), newText: side('+') },
      ...cuts.map((line) => prose(`${line.slice(2)}.`)),
    ]
  })
}
