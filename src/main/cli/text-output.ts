/** A run for people to read: the prose on standard output, and the work around it on standard error. */

import { stripVTControlCharacters } from 'node:util'
import {
  isText,
  isThinking,
  isToolUse,
  type ReplyBlock,
  textOf,
  type ToolUseBlock,
} from '../../shared/model/blocks.ts'
import { describeOutcome, nameOfCheck } from '../../shared/model/checks.ts'
import type { Delta } from '../../shared/model/deltas.ts'
import type { Entry, ToolResult } from '../../shared/model/entries.ts'
import { hookResultOf } from '../../shared/model/hook-history.ts'
import { proseOf } from '../../shared/model/join-parts.ts'
import { describeNotice, remarkOn } from '../../shared/model/remarks.ts'
import { isWaiting } from '../../shared/model/session-state.ts'
import type { Session } from '../../shared/model/session.ts'
import { type Confinement, describeConfinement } from '../../shared/model/sandbox.ts'
import { describeCall, type ToolLabels } from '../../shared/model/tools.ts'
import { promptTokens } from '../../shared/model/usage.ts'
import { noticeOfWait } from '../../shared/model/waits.ts'
import {
  citationsIn,
  citedSources,
  describeSearch,
  searchResultIn,
  sourceLine,
} from '../../shared/model/web-search.ts'
import { oneLine, plural } from '../../shared/text.ts'
import { type Output, wordsOf } from './output.ts'
import { forTarget } from './target.ts'
import {
  hasTerminal,
  inert,
  print,
  printError,
  remark,
  type Style,
  styled,
  writeOut,
} from './terminal.ts'

type Voice = 'text' | 'thinking' | 'output'

/** With `result`, the prose on the way goes to standard error too, once it is known to be that. */
export function textOutput(
  opened: Session,
  toolLabels: ToolLabels,
  { result }: { result?: boolean },
): Output {
  const calls = new Map<string, ToolUseBlock>()
  const streamed = new Set<string>()
  let session = opened
  let speaking: Voice | null = null
  let midLine = false

  const write = (voice: Voice | null, text: string) =>
    voice === 'text' ? writeOut(text) : process.stderr.write(text)

  function endLine(): void {
    if (midLine) write(speaking, '\n')
    midLine = false
    speaking = null
  }

  function speak(voice: Voice, text: string): void {
    if (text === '') return
    if (voice !== speaking) endLine()
    write(voice, voice === 'text' ? inert(text) : styled('dim', text))
    speaking = voice
    midLine = !text.endsWith('\n')
  }

  function note(style: Style, text: string): void {
    endLine()
    remark(style, text)
  }

  function showDelta(delta: Delta): void {
    const words = wordsOf(delta)
    if (words && !(result && words.type === 'text')) speak(words.type, words.text)
    if (delta.type !== 'output') return
    streamed.add(delta.callId)
    speak('output', stripVTControlCharacters(delta.text))
  }

  function showStart(what: string, confinement: Confinement | undefined): void {
    note('bold', `> ${what}${confinement ? ` (${describeConfinement(confinement)})` : ''}`)
  }

  function showResult({ callId, name, outcome, content, details }: ToolResult): void {
    if (details?.diff) note('dim', details.diff.trimEnd())
    if (outcome === 'ok' || details?.child) return
    // A refused call has had no line of its own.
    const refused = outcome === 'denied' && calls.get(callId)
    const what = refused ? describeCall(refused, toolLabels) : name
    const exited = streamed.has(callId) && details?.exitCode !== undefined
    note(
      'red',
      `  ${what}: ${exited ? `exit status ${details.exitCode}` : oneLine(textOf(content), 200)}`,
    )
  }

  /** A call's line shows the input that it runs with. */
  function takeChangedInput(entry: Entry): void {
    const { callId = '', input } = hookResultOf(entry) ?? {}
    const call = calls.get(callId)
    if (call && input) calls.set(callId, { ...call, input })
  }

  function showEntry(entry: Entry): void {
    takeChangedInput(entry)
    if (entry.kind === 'assistant') {
      const remarks = result && entry.blocks.some(isToolUse) && proseOf([entry])
      if (remarks) note('dim', remarks)
      for (const block of entry.blocks) {
        if (isToolUse(block)) calls.set(block.id, block)
        else if (!isText(block) && !isThinking(block)) note('dim', describeBlock(block))
      }
      for (const source of citedSources(citationsIn(entry.blocks))) {
        note('dim', `Source: ${oneLine(sourceLine(source), 2000)}`)
      }
      // The next reply goes on from a partial one's last word.
      if (!entry.partial) endLine()
    } else if (entry.kind === 'tool_started') {
      // A child may have to wait for its turn, and says when that has come.
      if (entry.childId) return
      const call = calls.get(entry.callId)
      showStart(call ? describeCall(call, toolLabels) : 'the approved call', entry.confinement)
    } else if (entry.kind === 'notice' && entry.notice.type === 'check_started') {
      const { notice } = entry
      showStart(`${nameOfCheck(notice)}: ${oneLine(notice.command, 100)}`, notice.confinement)
    } else if (entry.kind === 'notice' && entry.notice.type === 'shell_started') {
      const { name, command, confinement } = entry.notice
      showStart(`/${name}: ${oneLine(command, 100)}`, confinement)
    } else if (entry.kind === 'notice' && entry.notice.type === 'check') {
      const { notice } = entry
      note(notice.outcome === 'passed' ? 'bold' : 'red', `  The check ${describeOutcome(notice)}.`)
    } else if (entry.kind === 'tool_result') {
      showResult(entry)
    } else if (entry.kind === 'notice' && entry.notice.type === 'child_started') {
      const { agentType, title, id } = entry.notice
      note('bold', `> agent ${agentType}: ${title} (${id})`)
    } else {
      const text = remarkOn(entry)
      const isWarning = entry.kind === 'notice' && entry.notice.type === 'warning'
      if (text) note('yellow', isWarning ? forTarget(text) : text)
    }
  }

  return {
    recall(entries) {
      for (const entry of entries) {
        const blocks = entry.kind === 'assistant' ? entry.blocks : []
        for (const call of blocks.filter(isToolUse)) calls.set(call.id, call)
        takeChangedInput(entry)
      }
    },
    show(events) {
      for (const event of events) {
        if (event.type === 'deltas') event.deltas.forEach(showDelta)
        if (event.type === 'entry') showEntry(event.entry)
        if (event.type === 'session') session = event.session
      }
    },
    child({ id, title, state }) {
      if (isWaiting(state)) {
        note('yellow', `${title}: ${describeNotice(noticeOfWait(state, state.message))}`)
      } else if ('ask' in state && !hasTerminal()) {
        note('yellow', `The sub-agent "${title}" (${id}) waits. ${state.message}`)
      }
    },
    pause: endLine,
    finish(end, outcome) {
      endLine()
      if (result && outcome.result) print(inert(outcome.result))
      if (end.reason === 'error') printError(end.message)
      else if (end.reason !== 'completed') remark('yellow', end.message)
      else remark('dim', describeTotals(session))
    },
  }
}

function describeBlock(block: ReplyBlock): string {
  const result = searchResultIn(block)
  if (result && 'sources' in result) return `  ${plural(result.sources.length, 'result')}`
  return oneLine(describeSearch(block)?.join() ?? `[${block.type}]`, 300)
}

function describeTotals({ id, tally }: Session): string {
  const tokens = plural(promptTokens(tally.usage) + tally.usage.output, 'token')
  return `Session ${id}: ${tokens}${tally.unpriced ? '' : `, $${tally.costUsd.toFixed(4)}`}`
}
