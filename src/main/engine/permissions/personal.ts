/** The person's own set-up for Claude Code, which is offered once and used only if accepted. */

import { join, relative, resolve } from 'node:path'
import * as z from 'zod'
import { PERSONAL_ANSWERS, type PersonalAnswer } from '../../../shared/model/trust.ts'
import type { Core } from '../core/core.ts'
import { followLinks } from '../runtime/local-files.ts'
import { MAX_JSONC_BYTES } from '../settings/jsonc.ts'
import { expandTilde, foldersFromRoot, userFolder } from '../system/folders.ts'
import { replaceFileSync } from '../system/replace-file.ts'
import { readSmallFileSync } from '../system/text-files.ts'

export type Person = Pick<Core, 'home' | 'env'>

export const personalFolder = ({ env }: Person): string =>
  resolve(expandTilde(env.CLAUDE_CONFIG_DIR?.trim() || '~/.claude', userFolder(env)))

/** `..`, `../..` and so on to the repository's root. The person's own set-up is no project's. */
export function waysUp(person: Person, folder: string): string[] {
  return foldersFromRoot(folder)
    .filter((parent) => parent !== folder && parent !== followLinks(userFolder(person.env)))
    .map((parent) => relative(folder, parent))
}

/** By folder, since an answer about one says nothing of another. */
const answersSchema = z.record(z.string(), z.enum(PERSONAL_ANSWERS))

const answersPath = (home: string) => join(home, 'trust', 'personal.json')

function readAnswers(home: string): Record<string, PersonalAnswer> {
  try {
    const bytes = readSmallFileSync(answersPath(home), MAX_JSONC_BYTES)
    return bytes ? answersSchema.parse(JSON.parse(String(bytes))) : {}
  } catch {
    return {}
  }
}

export const personalAnswer = (person: Person): PersonalAnswer | null =>
  readAnswers(person.home)[personalFolder(person)] ?? null

/** Null unless the person has accepted it. */
export const acceptedFolder = (person: Person): string | null =>
  personalAnswer(person) === 'accepted' ? personalFolder(person) : null

export function answerPersonal(person: Person, answer: PersonalAnswer): void {
  if (answer === 'told' && personalAnswer(person)) return
  const answers = { ...readAnswers(person.home), [personalFolder(person)]: answer }
  replaceFileSync(answersPath(person.home), `${JSON.stringify(answers, null, 2)}\n`)
}
