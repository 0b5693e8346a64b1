/** Cuts that never fall inside a surrogate pair. */

const splitsPair = (text: string, at: number) => (text.codePointAt(at - 1) ?? 0) > 0xffff

export function head(text: string, maxLength: number): string {
  return text.slice(0, splitsPair(text, maxLength) ? maxLength - 1 : maxLength)
}

export function tail(text: string, maxLength: number): string {
  const start = Math.max(0, text.length - maxLength)
  return text.slice(splitsPair(text, start) ? start + 1 : start)
}

/** Keeps the start and the end, and says how much is missing between them. */
export function headAndTail(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text
  const start = head(text, Math.ceil(maxLength / 2))
  const end = tail(text, Math.floor(maxLength / 2))
  return `${start}\n[… ${text.length - start.length - end.length} characters left out …]\n${end}`
}

/** The text on one line, with an ellipsis where it was too long. */
export function oneLine(text: string, maxLength: number): string {
  const line = head(text.trimStart(), maxLength * 8)
    .replace(/\s+/g, ' ')
    .trimEnd()
  return line.length <= maxLength ? line : `${head(line, maxLength - 1).trimEnd()}…`
}

export const plural = (count: number, noun: string): string =>
  `${count.toLocaleString('en')} ${noun}${count === 1 ? '' : 's'}`

/** `a, b and c`. */
export const listed = (phrases: readonly string[]): string =>
  [phrases.slice(0, -1).join(', '), phrases.at(-1)].filter(Boolean).join(' and ')

/** A code fence that is longer than any in the text, so that nothing in it can close it. */
export function fenced(text: string): string {
  let longest = 2
  for (const [run] of text.matchAll(/`{3,}/g)) longest = Math.max(longest, run.length)
  const fence = '`'.repeat(longest + 1)
  return `${fence}\n${text.replace(/\n$/, '')}\n${fence}`
}

// oxlint-disable-next-line no-control-regex -- control characters are what it looks for
const CONTROLS = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g

/** Text from a model or a file must not move the cursor, or hide part of a command to approve. */
export const inert = (text: string): string =>
  text.replace(CONTROLS, (character) => (character === '\r' ? '' : '\ufffd'))

/** One word for a POSIX shell, whatever it holds. */
export const shellWord = (text: string): string => `'${text.replaceAll("'", String.raw`'\''`)}'`

/** The same, for a command that a person reads. */
export const quotedIfNeeded = (text: string): string =>
  /^[\w@%+:,./-]+$/.test(text) ? text : shellWord(text)
