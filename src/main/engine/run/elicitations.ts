/**
 * A server's question comes inside a running call, so unlike an approval it is no pause and ends
 * with the process. It is stored in the session's activity, where any process can answer it.
 */

import { randomUUID } from 'node:crypto'
import { UserError } from '../../../shared/errors.ts'
import {
  describeQuestion,
  describeValue,
  type Elicitation,
  type ElicitationAnswer,
  looksSecret,
  type OpenElicitation,
  problemWithValue,
} from '../../../shared/model/elicitation.ts'
import { noticeEntry } from '../../../shared/model/entries.ts'
import { elicitationOf, type Session } from '../../../shared/model/session.ts'
import { oneLine } from '../../../shared/text.ts'
import { withSession } from '../sessions/recovery.ts'
import type { Change } from '../store/queries/commit.ts'
import { createKeyedQueue } from '../system/keyed-queue.ts'
import { untilAborted } from '../system/until-aborted.ts'
import type { Execution } from '../tools/tool.ts'
import type { RunHooks } from './hooks.ts'
import type { Run, RunServices } from './run.ts'
import { isUnattended } from './toolbox.ts'

/** Made once: the default reason takes a stack trace, at the end of every call. */
const CALL_ENDED = new DOMException('The call has ended.', 'AbortError')

/** For one call. `close` withdraws what is still open, and has to come before its result. */
export function createElicitations(run: Run, hooks: RunHooks) {
  const oneAtATime = createKeyedQueue()
  const over = new AbortController()

  const elicit: Execution['elicit'] = (question, withdrawn) =>
    oneAtATime.run('', async () => {
      const signal = AbortSignal.any([run.signal, over.signal, withdrawn])
      signal.throwIfAborted()
      const { attended } = run.engine.terms.of(run.session.id)
      if (attended && !isUnattended(run)) return ask(run, hooks, question, signal)
      await run.append(noticeOf(question, 'Nobody was there to answer.', 'cancel'))
      return null
    })

  async function close(): Promise<void> {
    over.abort(CALL_ENDED)
    await oneAtATime.idle()
  }

  return { elicit, close }
}

async function ask(run: Run, hooks: RunHooks, question: Elicitation, signal: AbortSignal) {
  const { engine, session } = run
  const { activity } = session
  if (activity?.type !== 'tool') return null
  const asks = { ...question, message: run.redact(question.message), id: randomUUID() }
  await announce(hooks, asks)
  const answered = Promise.withResolvers<ElicitationAnswer>()
  function follow({ activity: now }: Session): void {
    const held = now?.type === 'tool' ? now.asks : undefined
    if (held?.id === asks.id && held.answer) answered.resolve(held.answer)
  }
  const commit = (change: Change) => engine.gates.run(session.id, () => run.commit(change))
  const stopFollowing = engine.on((event) => event.type === 'session' && follow(event.session))
  try {
    // The server may have given up while a hook ran.
    if (!signal.aborted) await commit({ patch: { activity: { ...activity, asks } } })
    const answer = await untilAborted(answered.promise, signal).catch(() => null)
    const notice = answer
      ? noticeOf(question, describeAnswer(question, answer), answer.action)
      : noticeOf(question, 'It ended without an answer.', 'cancel')
    await commit({ entries: [notice], patch: { activity } })
    return answer ?? ({ action: 'cancel' } as const)
  } finally {
    stopFollowing()
  }
}

function announce(hooks: RunHooks, asks: OpenElicitation): Promise<void> {
  const type = 'elicitation_dialog'
  return hooks.fire({
    event: 'Notification',
    occasion: asks.id,
    matched: [type],
    isInCall: true,
    fields: () => ({ title: 'Reprise', message: describeQuestion(asks), notification_type: type }),
  })
}

function noticeOf(question: Elicitation, outcome: string, action: ElicitationAnswer['action']) {
  const { server } = question
  const message = `The MCP server ${server} asked “${oneLine(question.message, 2000)}” ${outcome}`
  return noticeEntry({ type: 'elicitation', server, action, message })
}

function describeAnswer(question: Elicitation, { action, content = {} }: ElicitationAnswer) {
  if (action !== 'accept') return action === 'decline' ? 'You declined.' : 'You did not answer.'
  if ('url' in question) return `You went to ${new URL(question.url).host}.`
  const given = question.fields.flatMap((field) => {
    const value = content[field.name]
    if (value === undefined) return []
    return `${field.label}: ${looksSecret(field) ? '(hidden)' : describeValue(field, value)}`
  })
  return given.length > 0 ? `You answered: ${given.join('; ')}` : 'You accepted.'
}

export function answerElicitation(
  engine: RunServices,
  sessionId: string,
  id: string,
  given: ElicitationAnswer,
): Promise<void> {
  return withSession(engine, sessionId, async (session) => {
    const { activity } = session
    const open = elicitationOf(session)
    if (open?.id !== id || activity?.type !== 'tool') {
      throw new UserError('The server no longer waits for that answer.')
    }
    const asks = { ...open, answer: checked(open, given) }
    await engine.commit(sessionId, { patch: { activity: { ...activity, asks } } })
  })
}

/** With only the fields that were asked for. Without any `content`, the form goes as it was offered. */
function checked(open: OpenElicitation, { action, content }: ElicitationAnswer): ElicitationAnswer {
  if (action !== 'accept' || 'url' in open) return { action }
  const given = content && new Map(Object.entries(content))
  const values = open.fields.flatMap((field) => {
    const value = given ? given.get(field.name) : field.initial
    const problem = problemWithValue(field, value)
    if (problem) throw new UserError(`${field.label}: ${problem}`)
    return value === undefined ? [] : [[field.name, value] as const]
  })
  return { action, content: Object.fromEntries(values) }
}
