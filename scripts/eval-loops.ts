/** Prints a verdict for each case of a JSONL file, then totals where the cases are labelled. */

import { readFileSync } from 'node:fs'
import { resolve } from 'node:path'
import * as z from 'zod'
import { decodeText } from '../src/main/system/text-files.ts'
import { messageOf, UserError } from '../src/shared/errors.ts'
import { caseSchema, replay, type Case } from './loop-cases.ts'

function readCases(file: string | undefined): Case[] {
  if (!file) throw new UserError('Name a file of cases: npm run eval:loops -- <file.jsonl>')
  // npm runs scripts in the package's folder, whichever one the path was typed in.
  const path = resolve(process.env.INIT_CWD ?? '', file)
  const lines = decodeText(readFileSync(path)).split('\n')
  return lines.flatMap((line, at) => {
    try {
      return line.trim() === '' ? [] : [caseSchema.parse(JSON.parse(line))]
    } catch (error) {
      const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)
      throw new UserError(`Line ${at + 1} of ${file} is not a case: ${cause}`)
    }
  })
}

function totalsOf(verdicts: (Case & { flagged: boolean })[]) {
  const loops = verdicts.filter(({ loop }) => loop === true)
  const lookAlikes = verdicts.filter(({ loop }) => loop === false)
  return {
    loops: loops.length,
    caught: loops.filter(({ flagged }) => flagged).length,
    lookAlikes: lookAlikes.length,
    falseAlarms: lookAlikes.filter(({ flagged }) => flagged).length,
  }
}

function evaluate(cases: Case[]) {
  const verdicts = cases.map((each) => {
    const alarm = replay(each.steps)
    console.log(JSON.stringify({ id: each.id, flagged: alarm !== null, step: alarm?.step ?? null }))
    return { ...each, flagged: alarm !== null }
  })
  if (!cases.some(({ loop }) => typeof loop === 'boolean')) return
  const kinds = Map.groupBy(verdicts, ({ kind }) => kind ?? 'unnamed')
  const byKind = Object.fromEntries([...kinds].map(([kind, group]) => [kind, totalsOf(group)]))
  console.log(JSON.stringify({ totals: totalsOf(verdicts), byKind }))
}

try {
  evaluate(readCases(process.argv[2]))
} catch (error) {
  console.error(messageOf(error))
  process.exitCode = 2
}
