/** What the agent is told beside the conversation, as the window shows it. */

import { listed, plural } from '../text.ts'
import type { Entry } from './entries.ts'
import type { ProgramStep } from './programs.ts'
import type { PersonalAnswer } from './trust.ts'

/** The source of the message that tells the model where it is. */
export const SURROUNDINGS = 'surroundings'

export interface Skill {
  name: string
  description: string
  /** Its `SKILL.md`, as the tools take it. */
  path: string
  scope: 'project' | 'user'
  /** False for a skill that is only for the person to call. */
  listed: boolean
  /** False for one that is only for the model. */
  callable: boolean
  /** The arguments that it takes. */
  hint?: string
}

/** A part of a set-up, and what became of it. */
export interface Finding {
  kind: 'instructions' | 'command' | 'skill' | 'agent' | 'hook' | 'rule' | 'other'
  name: string
  description?: string
  /** Of a list of rules, how many. */
  count?: number
  /** The file that holds it. */
  source: string
  /** `waiting` is for the person's trust or acceptance. */
  standing: 'on' | 'waiting' | 'off' | 'unsupported'
  why?: string
}

/** The person's own set-up for Claude Code, as it would be used. */
export interface PersonalOffer {
  folder: string
  /** Null until it has been offered. */
  answer: PersonalAnswer | null
  found: Finding[]
}

const TITLES = {
  instructions: 'Instruction files',
  command: 'Commands',
  skill: 'Skills',
  agent: 'Agent types',
  hook: 'Hooks',
  rule: 'Permission rules',
  other: 'Other files',
  unsupported: 'Not supported',
}

/** In a fixed order, without the empty groups. */
export function groupFindings(found: readonly Finding[]) {
  const groups = Map.groupBy(found, ({ kind, standing }): string =>
    standing === 'unsupported' ? standing : kind,
  )
  return Object.entries(TITLES)
    .map(([key, title]) => ({ title, found: groups.get(key) ?? [] }))
    .filter((group) => group.found.length > 0)
}

const NOUNS = {
  instructions: 'instruction file',
  command: 'command',
  agent: 'agent',
  hook: 'hook',
  rule: 'rule',
}

/** "1 instruction file, 3 commands and 2 hooks". */
export function countFindings(found: readonly Finding[]): string {
  const counts = Object.entries(NOUNS).flatMap(([kind, noun]) => {
    const ofKind = found.filter((finding) => finding.kind === kind)
    const total = ofKind.reduce((sum, { count = 1 }) => sum + count, 0)
    return total > 0 ? plural(total, noun) : []
  })
  return listed(counts)
}

export interface EditorView {
  /** The most recently used first, the active one included. */
  openFiles: string[]
  active?: {
    path: string
    cursor?: { line: number; character: number }
    selection?: { text: string; truncated: boolean }
  }
}

export interface EditorStatus {
  /** The editor's own name for itself. */
  editor: string
  view: EditorView
}

interface InstructionSummary {
  name: string
  scope: 'user' | 'project' | 'subfolder'
  text: string
  /** An estimate. */
  tokens: number
  importedBy?: string
  problem?: string
}

export interface ContextView {
  instructions: InstructionSummary[]
  skills: Skill[]
  /** All of the set-up, in force or not. */
  found: Finding[]
  /** The latest steps, oldest first, with long texts abridged. */
  steps: Entry<ProgramStep>[]
  stepCount: number
}

export interface RequestPreview {
  /** An estimate. */
  tokens: number
  /** The system prompt, the tools, and then each message. */
  parts: { title: string; summary: string; text: string; tokens: number }[]
}

/** A file for the editor to open. Lines and columns count from 1. */
export interface FilePlace {
  path: string
  line?: number
  column?: number
}

/** The most paths that one call looks up. */
export const MAX_PATHS_ASKED = 500
