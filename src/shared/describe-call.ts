import type { ToolUseBlock } from './blocks.ts'
import { oneLine } from './text.ts'

const MAIN_FIELDS = ['command', 'pattern', 'path', 'url', 'question']

/** A call in a few words, such as "bash npm test". */
export function describeCall({ name, input }: Pick<ToolUseBlock, 'name' | 'input'>): string {
  const fields = new Map(Object.entries(input ?? {}))
  const main = MAIN_FIELDS.map((field): unknown => fields.get(field)).find(
    (value) => typeof value === 'string',
  )
  return oneLine(`${name} ${main ?? ''}`, 100)
}
