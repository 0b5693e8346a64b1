/** A session while an editor has it open. It has a client of its own, which holds the editor's MCP servers. */

import type { ContentBlock, McpServer, StopReason } from '@agentclientprotocol/sdk'
import { UserError } from '../../shared/errors.ts'
import { APPROVAL_MODES } from '../../shared/model/approvals.ts'
import { EFFORTS } from '../../shared/model/models.ts'
import { awaitsChildren, isWorking } from '../../shared/model/session-state.ts'
import { describeUntrusted } from '../../shared/model/trust.ts'
import type { Client } from '../../shared/protocol/client.ts'
import { oneLine } from '../../shared/text.ts'
import type { Editor } from './editor.ts'
import { follow, type Follower } from './follower.ts'
import { DEFAULT_EFFORT, valueOfModel } from './mapping/options.ts'
import { CONTINUE, describePause } from './mapping/pauses.ts'
import { serversOf } from './mapping/prompt.ts'
import { createStatus } from './status.ts'
import { takeTurn } from './turn.ts'

export type OpenSession = Awaited<ReturnType<typeof openSession>>

export interface Terms {
  mcpServers?: McpServer[]
  replays?: boolean
}

export async function openSession(editor: Editor, sessionId: string, terms: Terms) {
  const client = editor.connect()
  const status = createStatus(editor, client, sessionId)
  const [follower, opening] = await Promise.all([begin(), status.opening()]).catch((error) => {
    client.close()
    throw error
  })
  let turn: { cancellation: AbortController; ended: Promise<unknown> } | undefined
  const warned = new Set<string>()

  client.on('engine', (event) => {
    if (event.type === 'alert' && event.sessionId === sessionId) void follower.say(event.message)
  })

  async function begin(): Promise<Follower> {
    await client.lendMcpServers({ sessionId, servers: serversOf(terms.mcpServers ?? []) })
    const following = await follow(editor, client, sessionId, terms.replays === true)
    const { state } = following.now().session
    if (!terms.replays || state.status !== 'paused' || isWorking(state)) return following
    const asks = awaitsChildren(state) && state.asking
    await following.say(
      asks ? `A sub-agent waits for you. Send /${CONTINUE} to answer.` : describePause(state),
    )
    return following
  }

  /** Says once what the session goes without. */
  async function warn(): Promise<void> {
    const { workspace } = follower.now().session
    const untrusted = describeUntrusted(await client.reviewWorkspace({ workspace }))
    for (const warning of [...(await client.getSettings()).warnings, untrusted]) {
      if (!warning || warned.has(warning)) continue
      warned.add(warning)
      await follower.say(warning)
    }
  }

  async function converse(prompt: ContentBlock[], cancelled: AbortSignal): Promise<StopReason> {
    const own = editor.connect()
    try {
      await warn()
      return await takeTurn({ editor, client: own, follower, sessionId, cancelled }, prompt)
    } finally {
      own.close()
      await status.announceAll()
    }
  }

  /** Without a prompt it stops only what runs here, as sub-agents do while one awaits an answer. */
  async function cancel(): Promise<void> {
    if (turn) {
      turn.cancellation.abort()
      await turn.ended
    } else if ((await client.listRuns()).includes(sessionId)) {
      await client.stop({ sessionId })
    }
  }

  function requireNoPrompt(): void {
    if (!turn || turn.cancellation.signal.aborted) return
    throw new UserError('A prompt of this session is still open: wait for it, or cancel it.', {
      code: 'busy',
    })
  }

  return {
    opening,
    start: status.start,
    requireNoPrompt,
    /** One that follows a cancel at once waits until that has taken effect. */
    prompt(prompt: ContentBlock[]): Promise<StopReason> {
      requireNoPrompt()
      const cancellation = new AbortController()
      const talk = Promise.resolve(turn?.ended).then(() => converse(prompt, cancellation.signal))
      const forget = () => turn?.cancellation === cancellation && (turn = undefined)
      turn = { cancellation, ended: talk.then(forget, forget) }
      return talk
    },
    cancel,
    async configure(option: string, value: unknown) {
      await setOption(editor, client, sessionId, option, value)
      await status.announceAll()
      return status.configOptions()
    },
    async close(): Promise<void> {
      await turn?.ended
      status.stop()
      client.close()
    },
  }
}

async function setOption(
  { models }: Editor,
  client: Client,
  sessionId: string,
  option: string,
  value: unknown,
): Promise<void> {
  const invalid = (message: string) => new UserError(message, { code: 'invalid_params' })
  function pick<Choice>(choices: readonly Choice[], valueOf: (it: Choice) => string = String) {
    const chosen = choices.find((choice) => valueOf(choice) === value)
    if (chosen !== undefined) return chosen
    const offered = oneLine([...new Set(choices.map(valueOf))].join(', '), 500)
    throw invalid(`There is no ${option} "${oneLine(String(value), 100)}". Choose from: ${offered}`)
  }

  switch (option) {
    case 'mode':
      return client.updateSession({ sessionId, options: { approve: pick(APPROVAL_MODES) } })
    case 'effort': {
      const effort = pick([DEFAULT_EFFORT, ...EFFORTS] as const)
      const options = { effort: effort === DEFAULT_EFFORT ? null : effort }
      return client.updateSession({ sessionId, options })
    }
    case 'model': {
      const { options } = await client.getSession({ sessionId })
      const { model, provider } = pick([options, ...models.known()], valueOfModel)
      return client.switchModel({ sessionId, model, provider })
    }
    default:
      throw invalid(`There is no option "${oneLine(option, 100)}". Choose mode, model or effort.`)
  }
}
