import { textOf } from './blocks.ts'
import type { UserMessage } from './entries.ts'

/** What the person typed or dictated in a message, as one text, and the attachments beside it. */
export function splitForEditing({ parts, content }: UserMessage) {
  if (!parts) return { text: textOf(content, '\n\n'), attachments: [] }
  const spoken = parts.flatMap((part) =>
    part.type === 'text' || part.type === 'voice' ? part.text : [],
  )
  return {
    text: spoken.join('\n\n'),
    attachments: parts.filter((part) => part.type === 'image' || part.type === 'file'),
  }
}
