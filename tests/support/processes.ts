import { execFileSync } from 'node:child_process'

/** A zombie, which has ended and only waits to be reaped, is not running. */
export function isRunning(pid) {
  try {
    return !/^\s*Z/.test(
      execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }),
    )
  } catch (error) {
    if (error.status === 1) return false
    throw error
  }
}
