/** What an editor shows around a conversation: its title, pickers, usage and commands. */

import type { SessionUpdate } from '@agentclientprotocol/sdk'
import { coalesce } from '../../shared/coalesce.ts'
import { failureOf } from '../../shared/errors.ts'
import type { Client } from '../../shared/protocol/client.ts'
import type { Topic } from '../../shared/protocol/events.ts'
import { type Editor, tell } from './editor.ts'
import { configOptionsOf, modesOf } from './mapping/options.ts'
import { commandsOf } from './mapping/pauses.ts'

const HOLD_COMMANDS: Topic[] = ['settings', 'trust']

/** Says nothing before `start`, and then each thing whenever it has changed, in any process. */
export function createStatus(editor: Editor, client: Client, sessionId: string) {
  const last = new Map<string, string>()
  let hasStarted = false

  function isNews(update: SessionUpdate): boolean {
    const [before, now] = [last.get(update.sessionUpdate), JSON.stringify(update)]
    last.set(update.sessionUpdate, now)
    return before !== now
  }

  async function read() {
    const { title, options, tally } = await client.getSession({ sessionId })
    const model = await client.describeModel({ model: options.model, provider: options.provider })
    const configOptions = configOptionsOf(options, model, editor.models.known())
    const pickers: SessionUpdate[] = [
      { sessionUpdate: 'current_mode_update', currentModeId: options.approve },
      { sessionUpdate: 'config_option_update', configOptions },
    ]
    const facts: SessionUpdate[] = []
    if (title) facts.push({ sessionUpdate: 'session_info_update', title })
    if (tally.contextTokens > 0) {
      facts.push({
        sessionUpdate: 'usage_update',
        used: tally.contextTokens,
        size: model.contextWindow,
        ...(!tally.unpriced && { cost: { amount: tally.costUsd, currency: 'USD' } }),
      })
    }
    return { modes: modesOf(options), configOptions, pickers, facts }
  }

  function reportUnlessDeleted(error: unknown): void {
    if (failureOf(error).code !== 'not_found') editor.report(error)
  }

  const announcer = (updatesNow: () => Promise<SessionUpdate[]>) =>
    coalesce(async () => {
      if (hasStarted) await tell(editor, sessionId, (await updatesNow()).filter(isNews))
    }, reportUnlessDeleted)

  const announce = announcer(() => read().then(({ pickers, facts }) => [...pickers, ...facts]))
  const announceCommands = announcer(async () => [
    {
      sessionUpdate: 'available_commands_update',
      availableCommands: commandsOf(await client.listSlashCommands({ sessionId })),
    },
  ])
  const announceAll = async () => void (await Promise.all([announce(), announceCommands()]))

  client.on('engine', (event) => {
    if (event.type === 'session' && event.session.id === sessionId) void announce()
    if (event.type === 'changed' && HOLD_COMMANDS.includes(event.topic)) void announceAll()
  })

  return {
    /** For the answer to the request that opens the session. */
    async opening() {
      await editor.models.refresh(() => void announce())
      const { modes, configOptions, pickers } = await read()
      pickers.forEach(isNews)
      return { modes, configOptions }
    },
    configOptions: async () => (await read()).configOptions,
    announceAll,
    start(): void {
      hasStarted = true
      void announceAll()
    },
    stop: () => void (hasStarted = false),
  }
}
