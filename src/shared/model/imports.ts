/** Sessions that began in another agent. */

import { plural } from '../text.ts'
import type { SessionId, Timestamp } from './bounded.ts'

export const AGENT_NAMES = { 'claude-code': 'Claude Code', codex: 'Codex', pi: 'pi' }

export type OtherAgent = keyof typeof AGENT_NAMES

/** Where a session came from, by which the next import finds it. */
export interface ImportSource {
  agent: OtherAgent
  /** The session's id in that agent. */
  id: string
  file: string
  /** How many whole lines the history had, and when its file was last written. */
  lines: number
  modifiedAt: Timestamp
  /** When its file took over from another, if it did. */
  branchedAt?: number
  /** False until the last part is stored. */
  finished: boolean
}

export interface FoundHistory {
  agent: OtherAgent
  file: string
  title: string
  folder: string | null
  modifiedAt: Timestamp
  bytes: number
  /** `behind` where its import was cut off, or the file has been written to since. */
  status: 'new' | 'imported' | 'behind'
  sessionId: SessionId | null
}

/** The lines that were not imported. */
export interface SkippedLines {
  /** Cut off, or no JSON. */
  unreadable: number
  /** Of a kind that this version does not know. */
  unknown: number
  /** On a branch that was left, or taken back. */
  abandoned: number
  /** Calls that a server carried out itself, such as web searches, and pi's edits of its context. */
  unsupported: number
}

export interface ImportReport {
  sessionId: SessionId
  agent: OtherAgent
  title: string
  outcome: 'imported' | 'updated' | 'unchanged' | 'gone_on'
  /** The person's messages and the replies that were added. */
  messages: number
  /** Of the calls that were added, those without a result. */
  unknownOutcomes: number
  skipped: SkippedLines
  /** Whether the history goes on from a file that was not found. */
  lostStart: boolean
  /** Where the session works. */
  folder: string
  /** The folder that the history names, if that is not there. */
  lostFolder: string | null
}

export function describeImport(report: ImportReport): string {
  const { outcome, unknownOutcomes, skipped } = report
  const [title, agent] = [`“${report.title}”`, AGENT_NAMES[report.agent]]
  const messages = plural(report.messages, 'message')
  if (outcome === 'gone_on') {
    return `Nothing was changed: ${title} has gone on in Reprise since it was imported.`
  }
  return [
    outcome === 'imported' && `Imported ${title} from ${agent}: ${messages}.`,
    outcome === 'updated' && `Updated ${title} from ${agent}: ${messages} added.`,
    outcome === 'unchanged' && `Nothing new: ${title} is already imported.`,
    unknownOutcomes > 0 &&
      `The outcome of ${plural(unknownOutcomes, 'call')} is unknown; no call is run again.`,
    skipped.unreadable > 0 && `Skipped ${plural(skipped.unreadable, 'cut or damaged line')}.`,
    skipped.unknown > 0 && `Skipped ${plural(skipped.unknown, 'line')} of an unknown kind.`,
    skipped.abandoned > 0 && `Left out ${plural(skipped.abandoned, 'line')} of other branches.`,
    skipped.unsupported > 0 &&
      (report.agent === 'pi'
        ? `Left out ${plural(skipped.unsupported, 'later edit')} of the context: the model gets the messages as they first were.`
        : `Left out ${plural(skipped.unsupported, 'call')} of the server's own tools, such as its web search.`),
    report.lostStart &&
      'Its start is in another file, which was not found: put that beside it and import it again.',
  ]
    .filter(Boolean)
    .join(' ')
}
