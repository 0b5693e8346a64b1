/** Sub-agents. Each is a session of its own, which one call of its parent began and awaits. */

import type { SessionId } from './bounded.ts'

/** A session's children may have children, and those may not. */
export const MAX_DEPTH = 2
/** How many of a session's descendants run at once. */
export const PLACES = 4

export const AGENT_TOOL = 'agent'

/** What a child's type, and those of its ancestors, take away from the rights of its parent. */
export interface Restrictions {
  onlyReads: boolean
  /** A call that would ask is denied. */
  neverAsks: boolean
  /** Lists of permission rules. A call needs a rule in each. */
  only: string[][]
  /** Rules for what it may not do. */
  never: string[]
}

export const UNRESTRICTED: Restrictions = {
  onlyReads: false,
  neverAsks: false,
  only: [],
  never: [],
}

export const bothOf = (a: Restrictions, b: Restrictions): Restrictions => ({
  onlyReads: a.onlyReads || b.onlyReads,
  neverAsks: a.neverAsks || b.neverAsks,
  only: [...a.only, ...b.only],
  never: [...a.never, ...b.never],
})

export interface Child {
  parentId: SessionId
  /** The parent's call, and the position of the reply that made it. */
  callId: string
  position: number
  type: string
  restrictions: Restrictions
  /** Its ancestors' folders, where it has another. A rule that restricts them holds there for it too. */
  foldersAbove?: string[]
  maxTurns?: number
  /** Its type names its model, so it does not follow a switch of its parent's. */
  ownModel?: true
  /** The head's running time less its own, when it last started. Absent until it has had a place. */
  clockOffsetMs?: number
  /** The person stopped this child, rather than its parent. */
  dismissed?: true
  /** How it ended, from the moment that its parent has the result. It then never runs again. */
  outcome?: ChildOutcome
}

/** A child's id extends its parent's, so that a family can be told and found by its ids alone. */
export const ID_SEPARATOR = '.'

/** The session that a person began: the one that `sessionId` descends from, or itself. */
export const headOf = (sessionId: string): string => sessionId.split(ID_SEPARATOR)[0] ?? sessionId

export const depthOf = (sessionId: string): number => sessionId.split(ID_SEPARATOR).length - 1

export const descendsFrom = (sessionId: string, ancestorId: string): boolean =>
  sessionId.startsWith(ancestorId + ID_SEPARATOR)

const OUTCOMES = {
  completed: 'finished',
  interrupted: 'was stopped',
  loop: 'went in circles',
  max_turns: 'reached its limit of turns',
  error: 'failed',
}

export type ChildOutcome = keyof typeof OUTCOMES

const isOutcome = (reason: string): reason is ChildOutcome => Object.hasOwn(OUTCOMES, reason)

export const outcomeOf = ({ reason }: { reason: string }): ChildOutcome =>
  isOutcome(reason) ? reason : 'error'

/** Completes "The sub-agent …". */
export const describeChildEnd = (outcome: ChildOutcome): string => OUTCOMES[outcome]
