import { isText, isThinking, isToolUse, textOf } from '../../shared/model/blocks.ts'
import { isCheckId } from '../../shared/model/checks.ts'
import type { Delta } from '../../shared/model/deltas.ts'
import type { Entry, Reply, SideRequest } from '../../shared/model/entries.ts'
import type { Notice } from '../../shared/model/notices.ts'
import { callsOf } from '../../shared/model/replies.ts'
import { isWaiting, type RunEnd } from '../../shared/model/session-state.ts'
import { DEMO, type Session } from '../../shared/model/session.ts'
import type { SessionEvent } from '../../shared/model/transcript.ts'
import { noticeOfWait } from '../../shared/model/waits.ts'
import { type Output, wordsOf } from './output.ts'
import { print, printError, remark, toJson } from './terminal.ts'

interface Line {
  type: string
  [field: string]: unknown
}

export function jsonOutput({ id, options }: Session): Output {
  let opening: Line[] = [
    { type: 'session', id, ...(options.provider === DEMO && { scripted: true }) },
  ]
  let lastError: unknown
  let finished = false
  const askedByChildren = new Set<string>()

  function write(lines: Line[]): void {
    const all = [...opening, ...lines]
    opening = []
    lastError = lines.findLast(({ type }) => type === 'error')?.message ?? lastError
    if (all.length > 0 && !finished) print(all.map((line) => toJson(line)).join('\n'))
  }

  return {
    show: (events) => write(events.flatMap(linesOf)),
    child({ id: childId, state }) {
      if (isWaiting(state)) write([{ ...noticeOfWait(state, state.message), childId }])
      if (!('ask' in state)) return
      askedByChildren.add(state.callId)
      write([{ ...approvalLine(state), childId }])
    },
    pause() {},
    finish(end, outcome) {
      const { reason } = end
      const message = reason === 'completed' ? undefined : end.message
      // The one error that cannot be stored first is that storing failed.
      if (reason === 'error' && message !== lastError) write([{ type: 'error', message }])
      if (reason === 'error') printError(end.message)
      if (reason === 'detached') remark('yellow', end.message)
      if (reason === 'approval' && !askedByChildren.has(end.callId)) write([approvalLine(end)])
      write([{ type: 'done', reason, message, ...outcome }])
      finished = true
    },
  }
}

function approvalLine({ callId, ask, later }: Extract<RunEnd, { reason: 'approval' }>): Line {
  const others = later?.map((request) => ({ id: request.callId, ...request.ask }))
  return { type: 'approval', id: callId, ...ask, later: others }
}

function linesOf(event: SessionEvent): Line[] {
  if (event.type === 'deltas') return event.deltas.flatMap(deltaLines)
  return event.type === 'entry' ? entryLines(event.entry) : []
}

function deltaLines(delta: Delta): Line[] {
  if (delta.type === 'output') {
    const type = isCheckId(delta.callId) ? 'check_output' : 'tool_output'
    return [{ type, id: delta.callId, output: delta.text }]
  }
  const words = wordsOf(delta)
  return words?.text ? [words] : []
}

function entryLines(entry: Entry): Line[] {
  switch (entry.kind) {
    case 'assistant':
      return entry.origin === 'model' ? replyLines(entry) : []
    case 'side_request':
      return [usageLine(entry, entry.purpose)]
    case 'tool_result': {
      const { callId: id, name, outcome, content } = entry
      return [
        {
          type: 'tool_result',
          id,
          name,
          outcome,
          isError: outcome !== 'ok',
          output: textOf(content),
        },
      ]
    }
    case 'notice':
      return [noticeLine(entry.notice)]
    case 'boundary':
      return [{ type: 'history_changed', change: entry.change.type, message: entry.message }]
    case 'user':
      return entry.origin === 'nudge' ? [{ type: 'nudge', message: textOf(entry.content) }] : []
    case 'setup':
    case 'decision':
    case 'tool_started':
    case 'rewind':
    case 'program_step':
      return []
  }
}

function noticeLine(notice: Notice): Line {
  if (notice.type === 'check') return { ...notice, passed: notice.outcome === 'passed' }
  if (notice.type !== 'files_changed') return { ...notice }
  const { callId: id, ...rest } = notice
  return { ...rest, id }
}

function replyLines(reply: Reply): Line[] {
  const others = reply.blocks.filter(
    (block) => !isText(block) && !isThinking(block) && !isToolUse(block),
  )
  return [
    ...others.map((block) => ({ type: 'block', block })),
    ...callsOf(reply).map(({ id, name, input }) => ({ type: 'tool_call', id, name, input })),
    usageLine(reply, 'turn'),
  ]
}

const usageLine = ({ model, usage, costUsd }: Reply | SideRequest, purpose: string): Line => ({
  type: 'usage',
  purpose,
  model,
  ...usage,
  costUsd,
})
