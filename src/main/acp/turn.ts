/**
 * One prompt, from its message to its stop reason. It goes by the session's stored state and not by
 * a run, so it lasts across approvals and waits, and while another process does the work.
 */

import type { ContentBlock, StopReason } from '@agentclientprotocol/sdk'
import { failureOf, messageOf, UserError } from '../../shared/errors.ts'
import type { Answer } from '../../shared/model/approvals.ts'
import { isImage, textOf } from '../../shared/model/blocks.ts'
import { parseSlash } from '../../shared/model/drafts.ts'
import {
  awaitsChildren,
  canStop,
  endOf,
  isWaiting,
  isWorking,
} from '../../shared/model/session-state.ts'
import { isAwaited, type OutgoingMessage, type Session } from '../../shared/model/session.ts'
import { type Asking, Cancelled, type Deferral, putQuestion, questionKeyOf } from './asking.ts'
import { CONTINUE, describePause, RAISE_LIMIT, stopReasonOf } from './mapping/pauses.ts'
import { draftOf } from './mapping/prompt.ts'

/** `client` ends with the turn, and with it the claim to go on with the session. */
export interface Turn extends Omit<Asking, 'withdrawn'> {
  cancelled: AbortSignal
}

export async function takeTurn(turn: Turn, prompt: ContentBlock[]): Promise<StopReason> {
  const { client, follower, sessionId, cancelled } = turn
  const draft = draftOf(prompt)
  const { name, rest } = parseSlash(draft.text)
  const isBare = rest === '' && draft.files.length === 0
  const goesOn = isBare && (name === CONTINUE || name === RAISE_LIMIT)
  const message = goesOn ? null : await client.composeMessage(draft)
  await follower.settleCutOffCalls()
  await follower.catchUp()
  turn.editor.gone.throwIfAborted()
  if (cancelled.aborted) return 'cancelled'
  await (message ? deliver(turn, message) : goOn(turn, name))
  // Only now, or a call that waits could be released ahead of the message that gives it up.
  await client.attendSession({ sessionId, unattended: false })
  await client.attendWaits({ sessionId })

  const outcome = await stay(turn).catch((error: unknown) => {
    if (error instanceof Cancelled) return 'cancelled' as const
    throw error
  })
  if (outcome === 'cancelled') return cancel(turn, message)
  if (outcome !== 'at_rest') return follower.say(outcome.invitation).then(() => 'end_turn')
  const end = endOf(follower.now().session.state)
  // A compaction leaves the session in the pause that it found.
  if (end.reason === 'completed' || name === 'compact') return 'end_turn'
  if (queuedOf(turn, message)) await follower.say('Your message is still in the queue.')
  if (end.reason === 'error') throw new UserError(describePause(end))
  await follower.say(describePause(end, follower.hookRemarks()))
  return stopReasonOf(end)
}

const queuedOf = ({ follower }: Turn, message: OutgoingMessage | null) =>
  follower.now().queue.find(({ id }) => id === message?.id)

/** The session and the sub-agents that it waits for. */
async function familyOf({ client, follower, sessionId }: Turn): Promise<Session[]> {
  const { session } = follower.now()
  if (!awaitsChildren(session.state) || session.state.stopping) return [session]
  return [session, ...(await client.listChildren({ sessionId })).filter(isAwaited)]
}

async function deliver(turn: Turn, message: OutgoingMessage): Promise<void> {
  const { client, follower, sessionId } = turn
  for (const { id, state } of await familyOf(turn)) {
    if (!('ask' in state) || state.ask.kind === 'permission') continue
    if (message.content.some(isImage)) {
      throw new UserError('The agent waits for an answer in words: send the image afterwards.')
    }
    const text = textOf(message.content)
    const answer: Answer =
      state.ask.kind === 'plan'
        ? { type: 'deny', reason: text }
        : { type: 'reply', text: state.ask.choices[Number(text) - 1] ?? text }
    return client.answer({ sessionId: id, callId: state.callId, answer })
  }
  follower.expect(message.id)
  const status = await client.send({ sessionId, message, delivery: 'refuse' }).catch((error) => {
    if (failureOf(error).code !== 'busy') throw error
    return client.send({ sessionId, message, delivery: 'after_run' })
  })
  if (status === 'queued') {
    await follower.say('The session has other work first, so your message is in its queue.')
  }
}

/** What works or asks already needs only to be stayed with. */
async function goOn({ client, follower, sessionId }: Turn, command: string): Promise<void> {
  const { state } = follower.now().session
  if (command === RAISE_LIMIT && 'limit' in state) return client.raiseLimit({ sessionId })
  if (command === RAISE_LIMIT) throw new UserError('This session is not paused at a limit.')
  if (state.status === 'idle') return follower.say('There is nothing to continue: send a message.')
  if (isWaiting(state) || !canStop(state)) await client.resume({ sessionId })
}

/** Keeps the editor's questions in step with those of the family, until the turn is over. */
async function stay(turn: Turn): Promise<'at_rest' | 'cancelled' | Deferral> {
  const { follower, cancelled, editor } = turn
  const asked = new Map<string, AbortController>()
  const putting = new Set<Promise<void>>()
  let ending: { deferral: Deferral } | { error: unknown } | undefined
  let wake = () => {}
  const onAbort = () => wake()
  const over = AbortSignal.any([cancelled, editor.gone])
  over.addEventListener('abort', onAbort)

  async function ask(key: string, asker: Session): Promise<void> {
    const withdrawal = new AbortController()
    asked.set(key, withdrawal)
    try {
      const deferral = await putQuestion({ ...turn, withdrawn: withdrawal.signal }, asker)
      if (deferral) ending ??= { deferral }
      else await follower.catchUp()
    } catch (error) {
      if (!withdrawal.signal.aborted) ending ??= { error: explained(error) }
    }
    if (!ending && asked.get(key) === withdrawal) asked.delete(key)
    wake()
  }

  function keepInStep(family: Session[]): void {
    const keys = family.map(questionKeyOf)
    for (const [key, withdrawal] of asked) {
      if (keys.includes(key)) continue
      withdrawal.abort()
      asked.delete(key)
    }
    for (const [index, asker] of family.entries()) {
      const key = keys[index]
      if (!key || asked.has(key)) continue
      const put = ask(key, asker).finally(() => putting.delete(put))
      putting.add(put)
    }
  }

  const isAtRest = () => !canStop(follower.now().session.state)
  try {
    await follower.catchUp()
    for (;;) {
      const woken = new Promise<void>((resolve) => {
        wake = resolve
        void follower.nextChange().then(resolve)
      })
      editor.gone.throwIfAborted()
      if (cancelled.aborted) return 'cancelled'
      if (ending && 'error' in ending) throw ending.error
      if (ending) return ending.deferral
      // Between a run and that of the next queued message, it rests for one update.
      if (isAtRest() && (await follower.catchUp().then(isAtRest))) return 'at_rest'
      keepInStep(await familyOf(turn))
      await woken
    }
  } finally {
    over.removeEventListener('abort', onAbort)
    keepInStep([])
    await Promise.all(putting)
  }
}

const explained = (error: unknown) =>
  error instanceof Cancelled
    ? error
    : new UserError(
        `The question got no answer (${messageOf(error).replace(/\.$/, '')}), and still waits. Send /${CONTINUE} to be asked again.`,
      )

/** A message that is still queued is taken back, and the work ahead of it is left alone. */
async function cancel(turn: Turn, message: OutgoingMessage | null): Promise<StopReason> {
  const { client, follower, sessionId } = turn
  await follower.catchUp()
  const queued = queuedOf(turn, message)
  const wasTakenBack =
    queued &&
    (await client.removeQueued({ sessionId, messageId: queued.id }).then(
      () => true,
      () => false,
    ))
  if (wasTakenBack) return 'cancelled'
  await client.stop({ sessionId })
  await follower.catchUp()
  const isStopping = ({ state }: Session) =>
    state.status === 'stopping' || (isWorking(state) && 'stopping' in state)
  while (isStopping(follower.now().session)) await follower.nextChange()
  await follower.catchUp()
  return 'cancelled'
}
