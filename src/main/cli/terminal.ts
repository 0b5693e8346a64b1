import { styleText } from 'node:util'

// oxlint-disable-next-line no-control-regex -- control characters are what it looks for
const CONTROLS = /[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g

/** Text from a model or a file must not move the cursor, or hide part of a command to approve. */
export const inert = (text: string): string =>
  text.replace(CONTROLS, (character) => (character === '\r' ? '' : '\ufffd'))

export type Style = 'dim' | 'bold' | 'red' | 'green' | 'yellow'

/** Coloured only where standard error is a terminal that wants colour. */
export const styled = (style: Style, text: string): string =>
  process.stderr.isTTY ? styleText(style, inert(text), { stream: process.stderr }) : inert(text)

export const print = (text: string): void => void process.stdout.write(`${text}\n`)

/** For all that is not the command's result, so that standard output can be piped. */
export const remark = (style: Style, text: string): void =>
  void process.stderr.write(`${styled(style, text)}\n`)

export const printError = (message: string): void => remark('red', `reprise: ${message}`)

export const hasTerminal = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY)

// A reader that goes away, as `head` does, is no reason for a stack trace.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {})

export async function flushOutput(): Promise<void> {
  await Promise.all(
    [process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))),
  )
}
