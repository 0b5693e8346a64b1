import { listed, plural } from '../text.ts'

/** Something in a workspace that takes effect only once the person has seen it and agreed. */
export interface TrustItem {
  /** Its main file, relative to the workspace. A part of the settings adds its key, as in `#check`. */
  id: string
  kind: 'program' | 'mcp' | 'settings' | 'check' | 'allow' | 'hooks' | 'claude' | 'command'
  /** Of everything in `files`. Trust is given to a digest, so a change withdraws it. */
  digest: string
  status: 'trusted' | 'new' | 'changed'
  /** What it would do, a line each. */
  effects: string[]
  /** What a file of several purposes holds, such as "hooks". */
  holds?: string[]
  files: { path: string; text: string }[]
  /** Why it cannot be used as it stands. */
  problem?: string
}

export interface TrustReview {
  workspace: string
  items: TrustItem[]
  /** Whether the person has already said "not now" to exactly these items. */
  dismissed: boolean
}

/** What the person was looking at when they decided. */
export type SeenItem = Pick<TrustItem, 'id' | 'digest'>

export const seenOf = (items: readonly TrustItem[]): SeenItem[] =>
  items.map(({ id, digest }) => ({ id, digest }))

export const awaitingTrust = (review: TrustReview): TrustItem[] =>
  review.items.filter((item) => item.status !== 'trusted' && !item.problem)

/** "its settings, its MCP servers and 2 prompt programs". */
export function describeItems(items: readonly TrustItem[]): string {
  const count = (kind: TrustItem['kind']) => items.filter((item) => item.kind === kind).length
  const phrases = [
    count('settings') && 'its settings',
    count('check') && 'its check',
    count('allow') && 'its allow rules',
    count('hooks') && 'its hooks',
    ...items.filter(({ kind }) => kind === 'claude').map(claudePhrase),
    count('command') && commandPhrase(items.filter(({ kind }) => kind === 'command')),
    count('mcp') && 'its MCP servers',
    count('program') && plural(count('program'), 'prompt program'),
  ]
  return listed(phrases.filter((phrase) => typeof phrase === 'string'))
}

const commandPhrase = (commands: readonly TrustItem[]) =>
  `what ${commands.length === 1 ? commands[0]?.id : plural(commands.length, 'command')} would run or allow`

const claudePhrase = ({ id, holds = [] }: TrustItem) =>
  holds.length > 0 ? `the ${holds.join(' and ')} of ${id}` : id

/** `told` is an offer that the command line has made, and that nobody has answered. */
export const PERSONAL_ANSWERS = ['accepted', 'declined', 'told'] as const
export type PersonalAnswer = (typeof PERSONAL_ANSWERS)[number]

/** Spells out the characters that could hide or reorder text under review. */
export const revealHidden = (text: string): string =>
  text.replace(
    /(?![\n\t])[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  )

/** What a run goes without. Null where that is nothing, or the person has already declined it. */
export function describeUntrusted(review: TrustReview): string | null {
  const waiting = awaitingTrust(review).filter((item) => item.kind !== 'program')
  if (waiting.length === 0 || review.dismissed) return null
  const lead = waiting.some(({ status }) => status === 'changed')
    ? 'Changed since you trusted this workspace, and off except for any guards'
    : 'Off until you trust this workspace'
  return revealHidden(`${lead}: ${describeItems(waiting)}. See: reprise trust`)
}
