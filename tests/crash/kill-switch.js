// Preloaded into the built product with `node --import`. A step is a commit that writes, or a
// rename, which is how files are replaced. TEST_KILL_AT=7:before sends SIGKILL just before the 7th.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { isMainThread } from 'node:worker_threads'
import Database from 'better-sqlite3'

const [fatalStep, side] = (process.env.TEST_KILL_AT ?? '').split(':')
let steps = 0

function pass(step, passing) {
  if (step === Number(fatalStep) && passing === side) process.kill(process.pid, 'SIGKILL')
}

function watch(owner, method, isStep) {
  const original = owner[method]
  owner[method] = function (...args) {
    if (!isStep(this, ...args)) return original.apply(this, args)
    const step = ++steps
    pass(step, 'before')
    const result = original.apply(this, args)
    if (result instanceof Promise) return result.finally(() => pass(step, 'after'))
    pass(step, 'after')
    return result
  }
}

function isWritingCommit({ database, source }) {
  if (source.startsWith('BEGIN')) database.isWriting = source.includes('IMMEDIATE')
  return source === 'COMMIT' && database.isWriting
}

if (isMainThread) {
  const statement = new Database(':memory:').prepare('SELECT 1')
  watch(Object.getPrototypeOf(statement), 'run', isWritingCommit)
  watch(Database.prototype, 'exec', (_database, source) => source === 'COMMIT')
  watch(fs, 'renameSync', () => true)
  watch(fs.promises, 'rename', () => true)
  syncBuiltinESMExports()
  process.on('exit', () => fs.writeSync(2, `\nsteps: ${steps}\n`))
}
