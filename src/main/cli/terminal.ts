import { fstatSync, writeSync } from 'node:fs'
import { styleText } from 'node:util'
import { codeOf, messageOf } from '../../shared/errors.ts'
import { inert } from '../../shared/text.ts'
import { forTarget } from './target.ts'

export { inert }

export type Style = 'dim' | 'bold' | 'red' | 'green' | 'yellow'

/** Coloured only where standard error is a terminal that wants colour. */
export const styled = (style: Style, text: string): string =>
  process.stderr.isTTY ? styleText(style, inert(text), { stream: process.stderr }) : inert(text)

const goesToFile = fstatSync(process.stdout.fd).isFile()
let outputFault: unknown

/** Node's own stream takes a short write to a file for a whole one, as on a disk that fills up. */
export function writeOut(text: string): void {
  if (!goesToFile) return void process.stdout.write(text)
  try {
    const bytes = Buffer.from(text)
    for (let done = 0; done < bytes.length;) done += writeSync(process.stdout.fd, bytes, done)
  } catch (error) {
    process.nextTick(() => process.stdout.emit('error', error))
  }
}

export const print = (text: string): void => writeOut(`${inert(text)}\n`)

const escaped = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`

/** Also escapes the controls that JSON allows, so that the data stays exact and moves no cursor. */
export const toJson = (value: unknown, indent?: number): string =>
  JSON.stringify(value, null, indent).replace(/[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g, escaped)

/** For all that is not the command's result, so that standard output can be piped. */
export const remark = (style: Style, text: string): void =>
  void process.stderr.write(`${styled(style, text)}\n`)

export const printError = (message: string): void => remark('red', `reprise: ${forTarget(message)}`)

export const hasTerminal = (): boolean => Boolean(process.stdin.isTTY && process.stderr.isTTY)

// A reader that goes away, as `head` does, is no reason for a stack trace.
process.stderr.on('error', () => {})
process.stdout.on('error', (error) => codeOf(error) !== 'EPIPE' && (outputFault ??= error))

const flush = (stream: NodeJS.WriteStream) => new Promise((done) => stream.write('', done))

/** Resolves to whether standard output took all that it was given, and says so if not. */
export async function flushOutput(): Promise<boolean> {
  // A full device refuses even a write of nothing.
  if (process.stdout.writableLength > 0) await flush(process.stdout)
  await new Promise(setImmediate)
  if (outputFault) printError(`The output is incomplete (${messageOf(outputFault)}).`)
  await flush(process.stderr)
  return !outputFault
}

/** A file's name on one line, quoted where it holds more than it would show. */
export const shownName = (path: string): string =>
  inert(/[\p{Cc}"]|^\s|\s$/u.test(path) ? JSON.stringify(path) : path)
