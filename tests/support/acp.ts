/** An editor: the SDK's own client, on an agent in this process or on any pair of streams. */

import { client, ndJsonStream } from '@agentclientprotocol/sdk'
import { onTestFinished } from 'vitest'
import { serveEditor } from '../../src/main/acp/agent.ts'
import { connectOverJson } from './engine.ts'

export const pick = (optionId) => ({ outcome: { outcome: 'selected', optionId } })

export const ofKind = (updates, kind) => updates.filter((it) => it.sessionUpdate === kind)

/** The model's words, which come with the id of their message, and Reprise's own, which do not. */
const chunksIn = (updates, isModels) =>
  ofKind(updates, 'agent_message_chunk')
    .filter(({ messageId }) => Boolean(messageId) === isModels)
    .map(({ content }) => content.text)
    .join('')
export const wordsIn = (updates) => chunksIn(updates, true)
export const asidesIn = (updates) => chunksIn(updates, false)

/** Each call as it stands after all its updates. */
export function rowsIn(updates) {
  const rows = new Map()
  for (const { sessionUpdate, ...row } of updates.filter((it) => it.toolCallId)) {
    if ((sessionUpdate === 'tool_call') === rows.has(row.toolCallId)) {
      throw new Error(`${sessionUpdate} out of turn for ${row.toolCallId}`)
    }
    rows.set(row.toolCallId, { ...rows.get(row.toolCallId), ...row })
  }
  return [...rows.values()]
}

/** `answer(params, signal)` gives the reply to a request for permission or to a form. */
export async function editorOn({ input, output }, { answer, capabilities = {} } = {}) {
  const notifications = []
  const asked = []
  const onAsk = ({ params, signal }) => (asked.push(params), answer(params, signal))
  const connection = client({ name: 'editor' })
    .onNotification('session/update', ({ params }) => void notifications.push(params))
    .onRequest('session/request_permission', onAsk)
    .onRequest('elicitation/create', onAsk)
    .connect(ndJsonStream(output, input))
  onTestFinished(() => connection.close())
  // The SDK hands over an answer ahead of the notifications that came just before it.
  const request = (method, params, options) =>
    connection.agent.request(method, params, options).finally(() => new Promise(setImmediate))
  await request('initialize', { protocolVersion: 1, clientCapabilities: capabilities })

  async function open(method, params) {
    const from = notifications.length
    const opened = await request(method, { mcpServers: [], ...params })
    const { sessionId } = { ...params, ...opened }
    return {
      ...opened,
      sessionId,
      updates: () =>
        notifications.slice(from).flatMap((it) => (it.sessionId === sessionId ? it.update : [])),
      async prompt(said, options) {
        const prompt = typeof said === 'string' ? [{ type: 'text', text: said }] : said
        return (await request('session/prompt', { sessionId, prompt }, options)).stopReason
      },
      set: (configId, value) =>
        request('session/set_config_option', { sessionId, configId, value }),
      cancel: () => connection.agent.notify('session/cancel', { sessionId }),
    }
  }
  return { request, open, asked }
}

/** `leave()` ends the agent's side, as the end of its input does. */
export async function editorFor(engine, options) {
  const [up, down] = [new TransformStream(), new TransformStream()]
  const reported = []
  const agent = serveEditor(ndJsonStream(down.writable, up.readable), {
    connect: () => connectOverJson(engine),
    report: (error) => reported.push(error),
  })
  const editor = await editorOn({ input: down.readable, output: up.writable }, options)
  onTestFinished(() => {
    agent.close()
    if (reported.length > 0) throw reported[0]
  })
  return { ...editor, leave: () => agent.close() }
}
