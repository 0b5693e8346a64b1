import type { ImageBlock } from './blocks.ts'

/** One piece of a message, as the person made it. */
export type Part = { id: string } & (
  | { type: 'text'; text: string }
  | { type: 'voice'; file: string; durationMs: number; text: string }
  | { type: 'image'; image: ImageBlock; caption: string }
  | { type: 'file'; name: string; text: string }
)
