import { UserError } from '../../../shared/errors.ts'
import type { Answer, Ask, LaterRequest } from '../../../shared/model/approvals.ts'
import { isImage, textOf, type ToolUseBlock } from '../../../shared/model/blocks.ts'
import { headOf } from '../../../shared/model/children.ts'
import { fieldsOfAsk } from '../../../shared/model/drafts.ts'
import type { NewEntry } from '../../../shared/model/entries.ts'
import { openCalls, resultFor } from '../../../shared/model/open-calls.ts'
import { problemWith, ruleText, withRules, writtenRule } from '../../../shared/model/rules.ts'
import { queued } from '../../../shared/model/session-state.ts'
import {
  askIdOf,
  type OutgoingMessage,
  type SendStatus,
  type Session,
} from '../../../shared/model/session.ts'
import type { Change } from '../store/queries/commit.ts'
import { withSession } from './recovery.ts'
import { changeFamily, startRun } from './runner.ts'
import type { SessionServices } from './services.ts'

/**
 * Answers the call that a session is paused on, and lets the run go on. A yes also holds for those
 * of the later calls in the pause that `also` names.
 */
export function answer(
  engine: SessionServices,
  sessionId: string,
  callId: string,
  given: Answer,
  also: readonly string[] = [],
): Promise<void> {
  return withSession(engine, sessionId, async (session) => {
    const { state } = session
    const open = openCalls(await engine.store.loadHistory(sessionId)).map(({ call }) => call)
    const call = open.find(({ id }) => id === callId)
    if (
      !call ||
      state.status !== 'paused' ||
      state.reason !== 'approval' ||
      state.callId !== callId
    ) {
      throw new UserError('That was already answered, perhaps in another window.')
    }
    const { ask, later = [] } = state
    const others = open.filter((each) => each !== call)
    const allowed = later.filter((request) => also.includes(request.callId))
    const change =
      given.type === 'deny'
        ? refusal(given, ask, call, others)
        : ask.kind === 'permission'
          ? approval(given, [{ callId, ask }, ...allowed], session)
          : response(given, ask, call)
    const typed = fieldsOfAsk(askIdOf(session) ?? '')
    if (session.child) await answerChild(engine, session, { ...change, typed })
    else await startRun(engine, sessionId, { ...change, typed })
  })
}

/** A rule for the session is the head's, so that no child has more. An interrupted head goes on too. */
async function answerChild(engine: SessionServices, { id }: Session, { patch, ...change }: Change) {
  const head = await engine.store.getSession(headOf(id))
  const changes = new Map<string, Change>(patch ? [[head.id, { patch }]] : [])
  changes.set(id, { ...change, transition: { type: 'rest', end: queued() } })
  await changeFamily(engine, id, changes)
  const { state } = head
  if (state.status === 'paused' && state.reason === 'interrupted') {
    await startRun(engine, head.id, {}, { resumedFrom: state })
  }
}

/**
 * Answers a question with a whole message, behind the gate. Null if the session does not wait on
 * that question.
 */
export async function replyWithMessage(
  engine: SessionServices,
  session: Session,
  askId: string,
  { id, content }: OutgoingMessage,
  alongside: Pick<Change, 'drafts'>,
): Promise<SendStatus | null> {
  const history = await engine.store.loadHistory(session.id)
  if (history.some((entry) => entry.id === id)) return 'repeated'
  const { state } = session
  if (askIdOf(session) !== askId || !('ask' in state) || state.ask.kind !== 'question') return null
  const call = openCalls(history).find((open) => open.call.id === state.callId)?.call
  if (!call) return null
  const text = textOf(content)
  const result = resultFor(call, 'ok', answered(text))
  await startRun(engine, session.id, {
    ...alongside,
    entries: [
      { ...decision(call.id, { type: 'reply', text }), id },
      { ...result, content: [...result.content, ...content.filter(isImage)] },
    ],
  })
  return 'sent'
}

const answered = (text: string) => `The user answered: ${text}`

const decision = (callId: string, given: Answer): NewEntry => ({
  kind: 'decision',
  callId,
  answer: given,
})

const REFUSALS: Record<Ask['kind'], string> = {
  permission: 'The user denied this call, so it did not run.',
  question: 'The user chose not to answer.',
  plan: 'The user did not accept this plan. Revise it and present it again.',
}

/** The rest of the reply was written in the hope of a yes. A skipped question is no "no". */
function refusal(
  given: Extract<Answer, { type: 'deny' }>,
  { kind }: Ask,
  call: ToolUseBlock,
  others: ToolUseBlock[],
): Change {
  const reason = given.reason.trim() && ` They said: ${given.reason.trim()}`
  const stopped = (kind === 'question' ? [] : others).map((each) =>
    resultFor(each, 'not_run', 'Not run: the user denied an earlier call of this reply.'),
  )
  const edits = given.plan ? `\n\nThey edited it. Start from their version:\n\n${given.plan}` : ''
  const denied = resultFor(call, 'denied', REFUSALS[kind] + reason + edits)
  return { entries: [decision(call.id, given), denied, ...stopped] }
}

function approval(given: Answer, requests: LaterRequest[], { options }: Session): Change {
  const entries = requests.map(({ callId, ask }) => ({
    ...decision(callId, given),
    shown: ask.digest,
  }))
  if (given.type === 'once') return { entries }
  if (given.type !== 'session' && given.type !== 'always') throw noAnswer(given, 'permission')

  const problem = given.rules?.map(problemWith).find(Boolean)
  if (problem) throw new UserError(`${problem}.`)
  const offered = requests.flatMap(({ ask }) => ask.rules)
  const rules =
    given.rules?.map(
      (text) => offered.find((rule) => ruleText(rule) === text) ?? writtenRule(text),
    ) ?? offered
  if (given.type === 'always') return { entries, rules }
  const permissions = withRules(options.permissions, { allow: rules.map(ruleText) })
  return { entries, patch: { options: { permissions } } }
}

function response(given: Answer, ask: Ask, call: ToolUseBlock): Change {
  const told = (text: string) => [decision(call.id, given), resultFor(call, 'ok', text)]
  if (ask.kind === 'question' && given.type === 'reply') {
    return { entries: told(answered(given.text)) }
  }
  if (ask.kind === 'plan' && given.type === 'accept_plan') {
    const text =
      given.plan === ask.plan
        ? 'The user accepted the plan. Carry it out.'
        : `The user edited the plan and accepted it. Carry out this version:\n\n${given.plan}`
    return { entries: told(text), patch: { options: { approve: given.mode } } }
  }
  throw noAnswer(given, ask.kind)
}

const noAnswer = ({ type }: Answer, kind: Ask['kind']) =>
  new UserError(`"${type}" is no answer to a ${kind}.`)
