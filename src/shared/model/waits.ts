/** A pause that ends by itself: the server is unavailable, and the session tries again later. */

import type { Timestamp } from './bounded.ts'

const HEADLINES = {
  usage_limit: 'Waiting for a usage limit to reset',
  overload: 'Waiting out an overload',
  outage: 'Waiting out an outage',
}

export type WaitCause = keyof typeof HEADLINES

export interface Wait {
  cause: WaitCause
  /** Counts from 1 the waits since the session last made progress. */
  attempt: number
  /** When it began and when it ends. */
  from: Timestamp
  until: Timestamp
  /** What the earlier of those waits took together. */
  waitedMs: number
}

export const noticeOfWait = ({ cause, attempt, from, until }: Wait, message: string) =>
  ({
    type: 'waiting',
    cause,
    attempt,
    delayMs: until - from,
    until: new Date(until).toISOString(),
    message,
  }) as const

export const headlineOf = (cause: WaitCause): string => HEADLINES[cause]

/** `2:05 PM` today, `Tue 2:05 AM` within a week, and else with the date; in the person's locale. */
export function formatDue(at: number): string {
  const [then, now] = [new Date(at), new Date()]
  const time = { hour: 'numeric', minute: '2-digit' } as const
  if (then.toDateString() === now.toDateString()) return then.toLocaleString(undefined, time)
  const isNear = Math.abs(at - +now) < 6 * 24 * 60 * 60 * 1000
  return then.toLocaleString(undefined, {
    ...time,
    ...(isNear ? { weekday: 'short' } : { month: 'short', day: 'numeric' }),
  })
}

/** `45 s`, `12 min`, `3 h 5 min`. */
export function formatDelay(ms: number): string {
  const seconds = Math.ceil(ms / 1000)
  if (seconds < 60) return `${seconds} s`
  const minutes = Math.round(seconds / 60)
  if (minutes < 60) return `${minutes} min`
  return `${Math.floor(minutes / 60)} h${minutes % 60 === 0 ? '' : ` ${minutes % 60} min`}`
}
