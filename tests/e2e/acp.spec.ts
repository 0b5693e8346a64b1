import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { join } from 'node:path'
import { Readable, Writable } from 'node:stream'
import { client, ndJsonStream } from '@agentclientprotocol/sdk'
import { expect, ROOT, test } from '../support/app.ts'
import { sessionInSidebar } from '../support/long-session.ts'
import { call, gate } from '../support/stand-in.ts'

test("an editor's session is live in the app, which can answer for it @slow", async ({
  reprise,
}) => {
  const [cwd, held] = [reprise.folder(), gate()]
  const server = await reprise.standIn([
    ['From the ', held, 'editor.', call('bash', { command: 'touch made' })],
    ' Made.',
    ' From the app.',
  ])
  const app = await reprise.launch({ folder: cwd, env: server.env })
  const child = spawn(process.execPath, [join(ROOT, 'bin/reprise.js'), 'acp'], {
    env: { ...reprise.env, ...server.env },
  })
  let shown = ''
  const { agent } = client({ name: 'editor' })
    .onNotification('session/update', ({ params: { update } }) => {
      if (update.sessionUpdate === 'agent_message_chunk') shown += update.content.text
    })
    .onRequest('session/request_permission', () => new Promise(() => {}))
    .connect(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)))
  try {
    await agent.request('initialize', { protocolVersion: 1 })
    await agent.request('session/new', { cwd, mcpServers: [] })
    const { sessionId } = await agent.request('session/new', { cwd, mcpServers: [] })
    const prompt = [{ type: 'text', text: 'Make it' }]
    const ended = agent.request('session/prompt', { sessionId, prompt })
    await sessionInSidebar(app.page, /Make it|A scripted title/).click()
    await expect(app.transcript).toContainText('From the')
    // The app's own first session, and not the one that the editor left unused.
    await expect(sessionInSidebar(app.page, /Untitled/)).toHaveCount(1)
    held.release()
    await app.button('Allow once').click()
    expect(await ended).toEqual({ stopReason: 'end_turn' })
    await app.send('And more')
    await expect.poll(() => shown).toBe('From the editor. Made. From the app.')
  } finally {
    child.kill()
    await once(child, 'close')
  }
})
