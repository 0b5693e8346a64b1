/** What the tray says of the sessions and jobs. */

import type { Job } from '../../shared/model/jobs.ts'
import type { Session } from '../../shared/model/session.ts'
import { activityOf, needOf } from '../../shared/model/standing.ts'
import { inert, oneLine } from '../../shared/text.ts'

const MAX_NAME = 48
const NEEDS_YOU = 'Needs you'

export interface TrayGroup {
  title: string
  items: { sessionId: string; label: string }[]
}

export interface TrayContents {
  groups: TrayGroup[]
  summary: string
  needsPerson: boolean
}

export function trayContents(sessions: readonly Session[], jobs: readonly Job[]): TrayContents {
  const byGroup = Map.groupBy(sessions, groupOf)
  const group = (title: ReturnType<typeof groupOf> & string) => ({
    title,
    items: (byGroup.get(title) ?? []).map(sessionItem),
  })
  const jobItems = jobs.map(({ sessionId, command, host }) => ({
    sessionId,
    label: labelOf(nameOf(command), host),
  }))
  const groups = [
    group(NEEDS_YOU),
    group('Running'),
    group('Waiting'),
    { title: 'Jobs', items: jobItems },
    group('Done'),
  ].filter(({ items }) => items.length > 0)
  const counts = groups.map(({ title, items }) => `${title}: ${items.length}`)
  return {
    groups,
    summary: counts.join(' · ') || 'Nothing is running',
    needsPerson: byGroup.has(NEEDS_YOU),
  }
}

/** An end that the person has seen, or put away, is left out. */
function groupOf(session: Session) {
  const need = needOf(session)
  if (need === 'running') return 'Running'
  if (need === 'waiting') return 'Waiting'
  if (session.archived || (need !== 'approval' && !session.unread)) return null
  return need === 'done' ? 'Done' : NEEDS_YOU
}

/** A run's activity is left out: it changes by the second, and a new menu closes the open one. */
function sessionItem(session: Session) {
  const name = nameOf(session.title) || 'Untitled'
  const pause = session.state.status === 'paused' ? nameOf(activityOf(session)) : undefined
  return { sessionId: session.id, label: labelOf(name, session.host, pause) }
}

const labelOf = (...parts: (string | undefined)[]) => parts.filter(Boolean).join(' · ')

const nameOf = (text: string) => inert(oneLine(text, MAX_NAME))
