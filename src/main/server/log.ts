import { inert } from '../../shared/text.ts'

/** To standard error, which is `server.log` for a server that a relay started. */
export function log(message: string): void {
  process.stderr.write(`${new Date().toISOString()} ${inert(message)}\n`)
}
