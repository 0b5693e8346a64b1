/** Puts what a session or a sub-agent waits for to the editor, and stores the answer. */

import type {
  CreateElicitationRequest,
  RequestPermissionRequest,
  ToolCallUpdate,
} from '@agentclientprotocol/sdk'
import { messageOf, UserError } from '../../shared/errors.ts'
import type { Answer, Ask } from '../../shared/model/approvals.ts'
import {
  describeQuestion,
  type ElicitationAnswer,
  elicitationAnswer,
  type OpenElicitation,
} from '../../shared/model/elicitation.ts'
import { askIdOf, elicitationOf, type Session } from '../../shared/model/session.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { type Editor, tell } from './editor.ts'
import type { Follower } from './follower.ts'
import {
  answerOfForm,
  elicitationMenu,
  formOf,
  type Menu,
  permissionMenu,
  planMenu,
  questionForm,
  questionText,
} from './mapping/questions.ts'

export interface Asking {
  editor: Editor
  client: Client
  follower: Follower
  /** The session that the editor has open. */
  sessionId: string
  /** Aborts when the question needs no answer any more. */
  withdrawn: AbortSignal
}

/** The person's next message is to answer it, which the `invitation` says. */
export interface Deferral {
  invitation: string
}

/** The editor's way of saying that the whole prompt is cancelled. */
export class Cancelled extends Error {}

/** Differs for each thing that a session asks, even about one call. Null while it asks nothing. */
export function questionKeyOf(session: Session): string | null {
  const { id, state } = session
  const asks = 'ask' in state ? [askIdOf(session), state.ask] : elicitationOf(session)?.id
  return asks ? JSON.stringify([id, asks]) : null
}

export async function putQuestion(asking: Asking, asker: Session): Promise<Deferral | void> {
  const { client } = asking
  const { id: sessionId, state } = asker
  const isOpen = async () =>
    questionKeyOf(await client.getSession({ sessionId })) === questionKeyOf(asker)
  /** An answer from the app may have come first, and a later call may have the same id. */
  async function store(give: () => Promise<void>): Promise<void> {
    if (!(await isOpen())) return
    await give().catch(async (error: unknown) => {
      if (await isOpen()) throw error
    })
  }

  const asks = elicitationOf(asker)
  if (asks) {
    const give = (answer: ElicitationAnswer) =>
      store(() => client.answerElicitation({ sessionId, id: asks.id, answer }))
    // The call is running meanwhile, so a fault must not leave it waiting.
    return answerServer(asking, asker, asks)
      .then(give)
      .catch(async (error: unknown) => {
        if (error instanceof Cancelled || asking.withdrawn.aborted) throw error
        await asking.follower.say(`The answer could not be used. ${messageOf(error)}`)
        await give({ action: 'cancel' })
      })
  }
  if (!('ask' in state)) return
  const answer = await answerAgent(asking, asker, state)
  if ('invitation' in answer) return answer
  await store(() => client.answer({ sessionId, callId: state.callId, answer }))
}

const fromWhom = ({ child, title }: Session) => (child ? `The sub-agent "${title}" asks: ` : '')

async function answerAgent(
  asking: Asking,
  asker: Session,
  { ask, callId }: { ask: Ask; callId: string },
): Promise<Answer | Deferral> {
  const lead = fromWhom(asker)
  if (ask.kind === 'question') {
    if (!asking.editor.capabilities.elicitation?.form) {
      return { invitation: `${lead}${questionText(ask)}\nAnswer with your next message.` }
    }
    const { sessionId } = asking
    const form = { mode: 'form', sessionId, requestedSchema: questionForm(ask) } as const
    return answerOfForm(await elicit(asking, { ...form, message: lead + ask.question }))
  }
  const [title, menu] =
    ask.kind === 'plan'
      ? ['Go ahead with this plan?', planMenu(ask)]
      : [ask.title, permissionMenu(ask, asker.folder)]
  const row = asker.child ? undefined : asking.follower.rowOf(callId)
  const answer = await (row
    ? choose<Answer | null>(asking, row, menu)
    : chooseInOwnRow<Answer | null>(asking, `${asker.id}:${askIdOf(asker)}`, lead + title, menu))
  return answer ?? { invitation: 'Say in your next message what should change in the plan.' }
}

async function answerServer(asking: Asking, asker: Session, asks: OpenElicitation) {
  const { sessionId, editor } = asking
  const { form, url } = editor.capabilities.elicitation ?? {}
  const common = { sessionId, message: fromWhom(asker) + describeQuestion(asks) }
  if ('url' in asks && url) {
    return elicit(asking, { ...common, mode: 'url', elicitationId: asks.id, url: asks.url })
  }
  if ('fields' in asks && form) {
    return elicit(asking, { ...common, mode: 'form', requestedSchema: formOf(asks.fields) })
  }
  const title = `${fromWhom(asker)}A question from ${asks.server}`
  return chooseInOwnRow(asking, asks.id, title, elicitationMenu(asks))
}

const until = (withdrawn: AbortSignal) => ({
  cancellationSignal: withdrawn,
  stopWaitingOnCancel: true,
})

async function elicit({ editor, withdrawn }: Asking, request: CreateElicitationRequest) {
  const given = await editor.peer.request('elicitation/create', request, until(withdrawn))
  const content = ('content' in given && given.content) || undefined
  const answer = elicitationAnswer.safeParse({ action: given.action, content }).data
  if (!answer) throw new UserError("The editor's answer to a form could not be read.")
  return answer
}

async function choose<Meaning>(
  { editor, sessionId, withdrawn }: Asking,
  row: ToolCallUpdate,
  { content, choices }: Menu<Meaning>,
): Promise<Meaning> {
  const options = choices.map(({ optionId, kind, name }) => ({ optionId, kind, name }))
  const request: RequestPermissionRequest = { sessionId, toolCall: { ...row, content }, options }
  const { outcome } = await editor.peer.request(
    'session/request_permission',
    request,
    until(withdrawn),
  )
  if (outcome.outcome === 'cancelled') throw new Cancelled()
  const chosen = choices.find(({ optionId }) => optionId === outcome.optionId)
  if (!chosen) throw new UserError('The editor chose an option that was not offered.')
  return chosen.means
}

/** For what has no call in the editor's transcript. The row stands for the question alone. */
async function chooseInOwnRow<Meaning>(
  asking: Asking,
  toolCallId: string,
  title: string,
  menu: Menu<Meaning>,
): Promise<Meaning> {
  const { editor, sessionId } = asking
  const row = { toolCallId, title, kind: 'other' } as const
  await tell(editor, sessionId, [{ sessionUpdate: 'tool_call', ...row, status: 'pending' }])
  try {
    return await choose(asking, row, menu)
  } finally {
    await tell(editor, sessionId, [
      { sessionUpdate: 'tool_call_update', toolCallId, status: 'completed' },
    ])
  }
}
