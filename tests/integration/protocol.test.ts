import { randomUUID } from 'node:crypto'
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import sharp from 'sharp'
import { describe, expect, onTestFinished, test } from 'vitest'
import { write } from '../../src/main/engine/store/store.ts'
import { PROTOCOL_VERSION } from '../../src/shared/protocol/client.ts'
import { engineCalls } from '../../src/shared/protocol/index.ts'
import { connectOverJson, message, testEngine, testSession } from '../support/engine.ts'
import { tempFolder } from '../support/folders.ts'
import { git, initRepository } from '../support/git.ts'
import { jsonLines, pi } from '../support/history-lines.ts'
import { askingHandler, serve } from '../support/mcp-http.ts'
import { nextQuestion } from '../support/mcp.ts'
import { signIn, startOAuthServer } from '../support/oauth-server.ts'
import { startReceiver } from '../support/receiver.ts'
import { call, gate, standIn } from '../support/vitest-stand-in.ts'

const codeOf = (promise) =>
  promise.then(
    () => 'none',
    (error) => error.code,
  )

test('a failure has a code and a sentence', async () => {
  const held = gate()
  const { client, id, start } = await testSession([[held]])
  expect(await codeOf(client.initialize({ version: 0 }))).toBe('version_mismatch')
  expect(await codeOf(client.call('constructor'))).toBe('unknown_call')
  expect(await codeOf(client.stop({ sessionId: 'missing' }))).toBe('not_found')
  expect(await codeOf(client.resume({ sessionId: id }))).toBe('refused')
  expect(await codeOf(client.stop({ sessionId: id, extra: true }))).toBe('invalid_params')
  await expect(client.stop({})).rejects.toThrow(/stop\.sessionId.*expected string/)
  await start('Go')
  expect(await codeOf(client.resume({ sessionId: id }))).toBe('busy')
})

test('folders are listed with the links to folders, and ~ is the home directory', async () => {
  const { client } = await testSession([])
  const folder = tempFolder()
  for (const name of ['b10', 'B2', '.hidden', '-a b']) mkdirSync(join(folder, name))
  writeFileSync(join(folder, 'file'), '')
  const links = { linked: 'b10', broken: 'none', loop: 'loop', other: 'file' }
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(folder, name))
  expect(await client.listFolders({ folder: `${folder}/b10/../` })).toEqual({
    path: folder,
    names: ['-a b', '.hidden', 'B2', 'b10', 'linked'],
    omitted: 0,
  })
  const { userFolder } = await client.initialize({ version: PROTOCOL_VERSION })
  expect((await client.listFolders({ folder: '~/' })).path).toBe(userFolder)
  await expect(client.listFolders({ folder: join(folder, 'file') })).rejects.toThrow('is a file')
  await expect(client.listFolders({ folder: '~/none' })).rejects.toThrow('does not exist')
})

test('a client that closes hears no more, and the others go on', async () => {
  const { engine, client, id, say } = await testSession(['Hi.'])
  const leaving = connectOverJson(engine)
  const heard = { staying: [], leaving: [] }
  for (const [name, each] of Object.entries({ staying: client, leaving })) {
    each.on('feed', ({ message }) => heard[name].push(message.type))
    await each.subscribe({ sessionId: id, subscriptionId: 'same' })
  }
  leaving.close()
  await say('Go')
  expect(heard.leaving).toEqual(['snapshot'])
  expect(heard.staying).toContain('update')
})

describe('a transaction', () => {
  test('stores and publishes nothing if any of its writes fails', async () => {
    const { engine, client, id, folder, session } = await testSession([])
    const other = await client.createSession({ folder })
    const heard = []
    engine.onCommit((update) => heard.push(update.sessionId))
    const writes = [
      write.commit(id, { patch: { title: 'One' } }),
      write.setDraftText(id, 'Typed'),
      write.commit(other.id, { patch: { title: 'Two' } }),
    ]

    const failing = engine.transaction(...writes, write.commit('missing', {}))
    const beside = engine.store.setValue('beside', 1)
    await expect(failing).rejects.toThrow('no session')
    await beside
    expect([heard, (await session()).title]).toEqual([[], ''])
    expect((await engine.store.getDraft(id, null)).text).toBe('')
    expect(await engine.store.getValue('beside')).toBe(1)

    await engine.transaction(...writes)
    expect(heard).toEqual([id, other.id])
    expect((await client.listSessions()).map(({ title }) => title).sort()).toEqual(['One', 'Two'])
  })
})

describe('a slash', () => {
  const files = { '.agents/skills/ship/SKILL.md': '---\nname: ship\ndescription: Ships\n---\nGo.' }
  const ways = {
    'a whole message': (client, sessionId, text) =>
      client.send({ sessionId, message: message(text) }),
    'the box': async (client, sessionId, text) => {
      await client.setDraftText({ sessionId, text })
      await client.sendDraft({ sessionId, messageId: randomUUID(), text })
    },
  }

  test.each(Object.keys(ways))('in %s names a skill, compacts, or is plain text', async (way) => {
    const { client, id, server, settled, notices } = await testSession(() => 'Done.', { files })
    const say = (text) => ways[way](client, id, text).then(settled)
    await say('/Ship it now')
    expect(JSON.stringify(server.turns[0].body)).toMatch(/Use the skill ship: read .*\\n\\nit now/)
    await say('/usr is full')
    expect(server.turns[1].lastText).toBe('/usr is full')
    await say('/compact keep names')
    expect(await notices('chat_compressed')).toHaveLength(1)
    expect(server.turns).toHaveLength(2)
    expect(await client.getDraft({ sessionId: id, knownRevision: null })).toMatchObject({
      text: '',
    })
  })
})

test('an end is news, and unread, only out of view', async () => {
  const { client, id, say, session } = await testSession(() => 'Done.', { resident: true })
  const news = []
  client.on('engine', (event) => event.type === 'news' && news.push(event.body))
  await client.setInView({ sessionId: id })
  await say('One')
  await client.setInView({ sessionId: null })
  await say('Two')
  await expect.poll(() => news).toEqual(['Done.'])
  expect((await session()).unread).toBe(true)
  await client.setInView({ sessionId: id })
  expect((await session()).unread).toBe(false)
})

test('what one process changes, another hears of', async () => {
  const script = [call('bash', { command: 'touch made' }), 'Done.']
  const { client, home, folder, id, say, settled } = await testSession(script, {
    options: { approve: 'ask' },
  })
  const other = await testEngine({ home, resident: true })
  let heard = []
  other.client.on('engine', (event) => heard.push(event.topic ?? event.type))
  async function expectHeard(change, ...expected) {
    heard = []
    await change()
    await expect.poll(() => heard).toEqual(expect.arrayContaining(expected))
  }

  await expectHeard(() => client.addWorkspace({ folder: tempFolder() }), 'workspaces')
  await expectHeard(() => client.bufferText({ sessionId: id, partId: 'a', text: 'A' }), 'drafts')
  await expectHeard(() => client.saveTemplate({ sessionId: id, name: 'A' }), 'templates')
  await expectHeard(() => client.revokeTrust({ workspace: folder }), 'trust')
  await expectHeard(() => writeFileSync(join(home, 'settings.json'), '{}'), 'settings')
  await expectHeard(() => say('Go'), 'session', 'spending')
  const { callId } = await settled()
  const allow = () => client.answer({ sessionId: id, callId, answer: { type: 'always' } })
  await expectHeard(() => allow().then(settled), 'rules', 'files')
  await expectHeard(() => client.deleteSession({ sessionId: id }), 'session_removed')
  // No session is left to hold the highest revision.
  await expectHeard(() => client.createSession({ folder }), 'session')
})

// It is one test, since only at its end is it known that no call was left out.
test('every call works over JSON', { timeout: 240_000 }, async () => {
  const held = gate()
  const receiver = await startReceiver()
  onTestFinished(receiver.close)
  const script = [
    [call('edit_file', { path: 'a.txt', old: 'one', new: 'two' })],
    [call('bash', { command: 'echo up; sleep 600' })],
    [held, 'Changed.'],
    ...Array.from({ length: 20 }, () => 'Done.'),
  ]
  const server = await standIn(script)
  const folder = initRepository(tempFolder({ 'a.txt': 'one\n' }))
  const keyring = {
    isSecure: async () => true,
    seal: async (key) => btoa(key),
    unseal: async (key) => atob(key),
  }
  const engine = await testEngine({ env: { ...server.env, SHELL: '/bin/sh' }, keyring })
  const made = new Set()
  const client = connectOverJson(engine, (name) => made.add(name))
  const workspace = folder

  await client.initialize({ version: PROTOCOL_VERSION })
  await client.setClientState({ key: 'k', value: [1] })
  expect(await client.getClientState({ key: 'k' })).toEqual([1])

  // Settings and models.
  await client.ensureSettingsFile()
  await client.saveSetting({ key: 'webhooks', value: [{ url: receiver.url }] })
  await client.testWebhook({ index: 0 })
  expect(await client.latestDeliveries()).toMatchObject([{ status: 'delivered' }])
  await client.saveSetting({ key: 'webhooks' })
  expect((await client.getSettings()).settings.webhooks).toEqual([])
  await client.saveKey({ key: server.env.ANTHROPIC_API_KEY })
  await client.forgetKey()
  await client.checkHealth({ check: 'Database' })
  await client.checkProvider({ provider: 'demo' })
  const [{ id: model }] = await client.listModels({ provider: null })
  await client.describeModel({ model, provider: null })
  await Promise.all([client.getAccess(), client.hasKeyring(), client.getSandbox({})])

  // A session, its trust and its draft.
  await client.listFolders({ folder })
  await client.resolveFolder({ folder })
  await client.addWorkspace({ folder })
  const { id: sessionId } = await client.createWorktreeSession({ folder })
  const it = { sessionId }
  const ended = () => client.waitForRun(it)
  await client.updateSession({ ...it, title: 'All calls', options: { approve: 'edits' } })
  await client.switchModel({ ...it, model, provider: null })
  await client.subscribe({ ...it, subscriptionId: 's' })
  await client.setInView(it)
  await client.reviewWorkspace({ workspace })
  await client.trustWorkspace({ workspace, seen: [] })
  await client.dismissTrust({ workspace, seen: [] })
  await Promise.all([client.describeSetup({ workspace }), client.personalOffer({})])
  await client.answerPersonal({ answer: 'declined' })
  await client.revokeTrust({ workspace })
  await Promise.all([client.listPrograms({ workspace }), client.editorStatus({ workspace })])

  const create = { width: 2, height: 2, channels: 3, background: 'red' }
  const content = (await sharp({ create }).png().toBuffer()).toString('base64')
  await client.setBuffering({ ...it, buffering: true })
  await client.bufferText({ ...it, partId: 'a', text: 'Change it' })
  await client.addDraftPart({ ...it, partId: 'b', text: 'Please' })
  await client.attach({ ...it, name: 'red.png', content })
  await client.editDraftPart({ ...it, partId: 'b', words: 'Now' })
  await client.moveDraftPart({ ...it, partId: 'b', toPlaceOf: 'a' })
  await client.tickDraftParts({ ...it, partIds: ['a'], ticked: true })
  await client.removeDraftParts({ ...it, partIds: ['a'] })
  await client.restoreDraftParts({ ...it, partIds: ['a'] })
  await client.saveTemplate({ ...it, name: 'T' })
  await client.listTemplates()
  const pcm = Buffer.from([1, 2, 3, 250]).toString('base64')
  const clip = { ...it, ...(await client.startRecording(it)) }
  await client.appendRecording({ clipId: clip.clipId, pcm })
  await client.finishRecording(clip)
  await client.editClip({ ...clip, text: 'Said' })
  await client.confirmClip({ ...clip, text: 'Said' })
  const imported = { ...it, ...(await client.importRecording({ ...it, pcm })) }
  await client.saveSetting({ key: 'voiceModelFolder', value: tempFolder() })
  await client.transcribeClip(imported)
  await client.cancelTranscription({ clipId: imported.clipId })
  await client.discardClip(imported)
  const { parts } = (await client.getDraft({ ...it, knownRevision: null })).contents
  const wav = Buffer.from(await client.readStoredFile({ file: parts.at(-1).part.file }), 'base64')
  expect(wav.subarray(-4).toString('base64')).toBe(pcm)
  await client.setDraftText({ ...it, text: 'Last' })
  await client.setTypedWords({ ...it, field: 'rename', words: 'New' })
  await client.listTypedWords(it)
  await client.completePath({ ...it, query: 'a' })
  await client.listSlashCommands(it)

  // A message for a host's session. This engine stands in for the host too.
  const hosted = { sessionId: 'b0c5' }
  await client.keepDraftsFor({ ...hosted, host: 'box', awaited: true })
  await client.takeOverDraft({ ...hosted, text: '', parts: [] })
  await client.listHostedDrafts()
  await client.sendDraft({ ...hosted, messageId: 'p', text: '/compact' })
  const [{ parcel }] = await client.listParcels(hosted)
  const recording = parts.at(-1).part.file
  await client.missingFiles({ files: [recording] })
  await client.storeFile({ file: recording, content: wav.toString('base64') })
  const state = await client.deliverParcel({ ...it, parcel: { ...parcel, text: '' } })
  await client.markParcel({ parcelId: 'p', state })
  await client.unpackParcel({ parcelId: 'p' })
  await client.dropHostedDrafts({ ...hosted, keepAs: null })

  // A run, with an approval, a job and a queue.
  await client.sendDraft({ ...it, messageId: 'first', text: 'Last' })
  const { callId } = await ended()
  await client.answer({ ...it, callId, answer: { type: 'once' } })
  await expect.poll(async () => (await engine.store.foldJournal(sessionId)).output).not.toEqual({})
  await client.sendToBackground({ ...it, callId })
  await held.reached
  expect(await client.listRuns()).toEqual([sessionId])
  const files = [{ name: 'red.png', content }]
  const withImage = await client.composeMessage({ text: 'Look', files })
  for (const queued of [withImage, { ...message('B'), id: 'b' }]) {
    expect(await client.send({ ...it, message: queued })).toBe('queued')
  }
  await client.reorderQueue({ ...it, messageIds: ['b'] })
  await client.setQueuedEditing({ ...it, messageId: 'b', partId: 'b', editing: false })
  await client.editQueuedPart({ ...it, messageId: 'b', partId: 'b', words: 'Bee' })
  await client.setQueuedDelivery({ ...it, messageId: 'b', delivery: 'after_run' })
  await client.removeQueued({ ...it, messageId: 'b' })
  await client.restoreQueued({
    ...it,
    message: { ...message('Bee'), id: 'b' },
    delivery: 'after_run',
    index: 0,
  })
  await client.removeQueued({ ...it, messageId: 'b' })
  await client.retryNow(it)
  await client.interruptRuns({ cause: 'sleep' })
  await client.resumeAll().then(ended)
  await client.stop(it)
  const [job] = await client.listJobs(it)
  expect(await client.listRunningJobs()).toEqual([job])
  await client.jobOutput({ ...it, jobId: job.id })
  await engine.jobs.stop(sessionId, job.id, 'quit')
  await client.stopJob({ ...it, jobId: (await client.restartJob({ ...it, jobId: job.id })).id })
  await client.closeJobs()
  await client.changeRule({
    place: { type: 'workspace', workspace },
    add: { list: 'allow', text: 'Bash(sleep *)' },
  })
  await client.attendSession({ ...it, unattended: false })
  await client.attendWaits(it)
  await client.setRunTerms({ ...it, attended: true, unattended: false, wait: false })
  expect(await client.listChildren(it)).toEqual([])
  await Promise.all([client.listRules(), client.listMcpServers(it)])
  const oauth = await startOAuthServer()
  const guarded = { ...it, name: 'guarded' }
  onTestFinished(oauth.close)
  await client.saveMcpServer({ name: 'guarded', target: oauth.url, lines: '' })
  await client.connectMcpServer(guarded)
  await client.cancelMcpSignIn({ id: (await client.beginMcpSignIn(guarded)).id })
  await signIn(client, guarded)
  await client.suggestFromMcp({ ...it, trigger: '@', query: '' })
  await client.signOutMcpServer(guarded)
  await client.switchMcpServer({ ...guarded, on: false })
  await client.removeMcpServer({ name: 'guarded' })
  await client.lendMcpServers({ ...it, servers: {} })
  const size = { cols: 80, rows: 24 }
  await client.attachTerminal({ ...it, viewId: 'v', size })
  await client.resizeTerminal({ ...it, size })
  await client.typeInTerminal({ ...it, input: 'exit\n' })
  await client.detachTerminal({ viewId: 'v' })

  // Reading.
  await Promise.all([client.describeContext(it), client.previewRequest(it)])
  await Promise.all([client.getSession(it), client.earlierPrompts(it)])
  await client.checklistAt({ ...it, position: 100 })
  await client.findInSession({ ...it, query: 'change', before: 100 })
  expect((await client.search({ text: 'change' })).hits).not.toEqual([])
  await client.spendingSince({ day: '2020-01-01' })
  await client.exportSession({ ...it, format: 'json' })
  const [first] = await client.entriesBefore({ ...it, position: 2, limit: 1 })

  // Files.
  const [{ path, version }] = (await client.listChanges({ ...it, scope: 'session' })).files
  const file = { path, version }
  await client.undoneCalls(it)
  await client.diffOfChange({ ...it, version })
  await client.textOfChange({ ...it, version })
  await client.patchOfChanges({ ...it, scope: 'session', binary: true })
  await client.areFiles({ ...it, paths: [path] })
  await client.saveSetting({ key: 'editor', value: 'true' })
  await client.openInEditor({ ...it, path, line: 1 })
  await client.markSeen({ ...it, file, seen: true })
  const step = await client.revertChange({ ...it, scope: 'session', file, hunk: null })
  await client.previewRewind({ ...it, point: { step } })
  await client.rewind({ ...it, point: { step }, choice: { scope: 'files' } })
  await Promise.all([client.folderStatus(it), client.worktreeStatus(it), client.workAtRisk(it)])
  const changes = (await client.previewCommit(it)).files.map(({ change }) => change)
  await client.commitFiles({ ...it, message: await client.writeCommitMessage({ ...it, changes }) })
  await Promise.all([client.previewMerge(it), client.stopGit(it)])
  expect(await client.mergeWorktree(it)).toMatchObject({ type: 'merged' })
  const remote = tempFolder()
  git(remote, 'init', '--quiet', '--bare')
  git(folder, 'remote', 'add', 'origin', remote)
  await client.pushBranch({ ...it, head: (await client.previewPush(it)).head })
  await client.handRefusalToAgent({ ...it, action: 'commit', output: 'No.' }).then(ended)
  await client.handConflictToAgent({ ...it, files: ['a.txt'] }).then(ended)
  await Promise.all([client.listBases({ folder }), client.measureWork(it), client.diskUse()])
  await Promise.all([client.listSessionBranches(), client.previewDeletion(it)])
  await client.freeDisk({ what: 'unused' })
  git(folder, 'worktree', 'move', (await client.getSession(it)).folder, join(tempFolder(), 'moved'))
  await client.locateFolder(it)
  await client.repairWorktree(it)
  await client.removeWorktree({ ...it, force: true })
  await client.moveToWorktree(it)

  // Other ways to go on.
  const change = { type: 'compaction', summary: 'So far.', kept: [], keepFrom: first.position }
  await engine.commit(sessionId, { entries: [{ kind: 'boundary', change, message: '' }] })
  await client.editSummary({ ...it, summary: 'Mine.' })
  await client.undoCompaction(it)
  for (const way of ['resume', 'raiseLimit', 'continueAsPlainText']) {
    await client[way](it).then(ended)
  }
  await client.updateSession({ ...it, options: { until: 'true' } })
  const [command] = (await client.checkStatus(it)).commands
  await client.runCheck({ ...it, command }).then(ended)
  await client.applyTemplate({ ...it, name: 'T' })
  await client.deleteTemplate({ name: 'T' })
  await client.sendOneByOne({ ...it, text: '' }).then(ended)
  await engine.commit(sessionId, { queue: [{ ...message('Now'), id: 'n', delivery: 'after_run' }] })
  await client.sendQueuedNow({ ...it, messageId: 'n' }).then(ended)
  const { position } = first
  const forked = await client.fork({ ...it, position, worktree: false })
  await client.editMessage({ ...it, position, text: 'Again', choice: { scope: 'conversation' } })
  expect(await ended()).toEqual({ reason: 'completed' })

  await client.unsubscribe({ subscriptionId: 's' })
  await client.deleteSession({ sessionId: forked.id })
  await client.createSession({ folder })
  const { folder: kept } = await client.createWorktreeSession({ folder })
  writeFileSync(join(kept, 'work'), 'Only here')
  await client.removeWorkspace({ workspace })
  await client.keptWorkAtRisk({ path: kept })
  await client.removeKeptWorktree({ path: kept, force: true })
  expect([await client.listWorkspaces(), await client.listSessions()]).toEqual([[], []])
  await client.createDemoSession({ approve: 'ask' })
  const history = join(tempFolder(), 'history.jsonl')
  writeFileSync(history, jsonLines(pi.history(folder, [pi.says('user', 'Hi')])))
  await client.importHistory({ file: history })
  await client.listHistories()
  const key = server.env.ANTHROPIC_API_KEY
  const { name: provider } = await client.saveProvider({
    isNew: true,
    baseUrl: server.url,
    model,
    key,
  })
  await client.cancelChecks()
  await client.testProvider({ provider })
  await client.chooseProvider({ provider })
  await client.removeProvider({ provider })

  // Only an engine with a person puts a server's question to them.
  const asking = await serve(askingHandler().fetch)
  onTestFinished(asking.close)
  const settings = { mcpServers: { s: { url: asking.url } } }
  const asked = await testSession([[call('mcp__s__pay')], 'Done.'], { settings, resident: true })
  await asked.start('Go')
  const answer = { ...(await nextQuestion(asked)), answer: { action: 'decline' } }
  await connectOverJson(asked.engine, (name) => made.add(name)).answerElicitation(answer)

  expect([...made].sort()).toEqual(Object.keys(engineCalls).sort())
})
