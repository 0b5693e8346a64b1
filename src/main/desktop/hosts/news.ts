/** What a host may put before the person unasked: always under its name, and never in a flood. */

import { elicitationOf, type Session } from '../../../shared/model/session.ts'
import { activityOf, type Need, needOf } from '../../../shared/model/standing.ts'
import type { EngineEvent } from '../../../shared/protocol/events.ts'
import { oneLine } from '../../../shared/text.ts'
import type { Reading } from './mirror.ts'

type Notice = Extract<EngineEvent, { type: 'alert' | 'news' }>

const SPAN_MS = 60_000
const MOST_IN_SPAN = { alert: 5, news: 20 }
const MAX_CHARS = { alert: 600, title: 120, body: 240 }
const HEADLINES: Partial<Record<Need, string>> = {
  done: 'Done',
  approval: 'Needs you',
  paused: 'Paused',
}

/** Gives a notice as it is to be shown, or null where there have been too many. */
export function createHerald() {
  const shownAt = { alert: [] as number[], news: [] as number[] }

  return (host: string, notice: Notice): Notice | null => {
    const now = performance.now()
    const recent = shownAt[notice.type].filter((at) => now - at < SPAN_MS)
    const room = MOST_IN_SPAN[notice.type] - recent.length
    if (room <= 0) return null
    shownAt[notice.type] = [...recent, now]
    if (notice.type === 'news') {
      const title = `${oneLine(notice.title, MAX_CHARS.title)} · ${host}`
      return { ...notice, title, body: oneLine(notice.body, MAX_CHARS.body) }
    }
    const last = room === 1 ? ' (Any more alerts from there are left out for a minute.)' : ''
    return { ...notice, message: `${host}: ${oneLine(notice.message, MAX_CHARS.alert)}${last}` }
  }
}

/** The news that the host had nobody to tell. It marks a session unread where it has any. */
export function missedNews({ before, after }: Reading['changes'][number]): Notice | null {
  const headline = HEADLINES[needOf(after)]
  const asks = elicitationOf(after)
  const isNews = asks
    ? asks.id !== (before && elicitationOf(before)?.id)
    : after.unread && !(before?.unread && isSameRest(before, after))
  if (!headline || !isNews || after.child || after.archived) return null
  return {
    type: 'news',
    sessionId: after.id,
    title: `${headline}: ${oneLine(after.title, 80) || 'Untitled'}`,
    body: `While the link was down: ${activityOf(after) || 'Finished'}.`,
  }
}

const isSameRest = (before: Session, after: Session) =>
  before.tally.turns === after.tally.turns && needOf(before) === needOf(after)
