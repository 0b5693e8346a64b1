import type { ImageBlock } from './blocks.ts'
import type { StoredName } from './bounded.ts'

/** One piece of a message, as the person made it. */
export type Part = {
  id: string
  /** Set where an `@path` in the words attached it: the real path, and a file's stamp at that time. */
  mentioned?: { path: string; stamp?: string }
} & (
  | { type: 'text'; text: string }
  | { type: 'voice'; file: StoredName; durationMs: number; text: string }
  | { type: 'image'; image: ImageBlock; caption: string }
  /** `file` is the stored PDF that the text was taken from. */
  | { type: 'file'; name: string; text: string; file?: StoredName; command?: CommandCall }
)

/** `typed` is what followed its name. */
interface CommandCall {
  name: string
  typed: string
}

/** The file of a custom command that the words call. The model gets it spelt out, in a message of its own. */
export type CommandPart = Part & { type: 'file'; command: CommandCall }

export const isCommandPart = (part: Part): part is CommandPart =>
  part.type === 'file' && part.command !== undefined

/** Whether this is a name in the file store: a SHA-256 and an extension. */
export const isStoredName = (name: string): boolean => /^[0-9a-f]{64}\.[a-z0-9]{1,8}$/.test(name)
