// What is typed for a host's session, over a real link. `crash/link-cuts.test.ts` cuts it in bulk.
import { randomBytes, randomUUID } from 'node:crypto'
import { readdirSync, rmSync, utimesSync, writeFileSync } from 'node:fs'
import { extname, join } from 'node:path'
import sharp from 'sharp'
import { describe, expect, test } from 'vitest'
import { removeUnusedFiles } from '../../src/main/engine/media/sweep.ts'
import { textOf } from '../../src/shared/model/blocks.ts'
import { FIELDS, wordsOf } from '../../src/shared/model/drafts.ts'
import { askIdOf } from '../../src/shared/model/session.ts'
import { testEngine } from '../support/engine.ts'
import { tempFolder } from '../support/folders.ts'
import { pdfOf } from '../support/pdf.ts'
import { whyNoSshd } from '../support/sshd.ts'
import { twoMachines } from '../support/two-machines.ts'
import { call, gate } from '../support/vitest-stand-in.ts'

const create = { width: 8, height: 8, channels: 3, background: 'red' }
const image = (await sharp({ create }).png().toBuffer()).toString('base64')
const pcm = randomBytes(32_000).toString('base64')
const kindsIn = (home) => readdirSync(join(home, 'files')).map(extname).sort()

async function onHost(script, options) {
  const pair = await twoMachines(script, options)
  const { near, far } = pair
  const it = await pair.newSession()
  const parcels = () => near.listParcels(it)
  return {
    ...pair,
    it,
    parcels,
    enter: (text, more) => near.sendDraft({ ...it, messageId: randomUUID(), text, ...more }),
    delivered: () => expect.poll(parcels).toEqual([]),
    draft: (session = it) => near.getDraft({ ...session, knownRevision: null }),
    async prompts() {
      await far.waitForRun(it)
      const entries = await far.entriesBefore({ ...it, position: 1000, limit: 100 })
      return entries.filter(({ origin }) => origin === 'person')
    },
  }
}

describe.skipIf(whyNoSshd())('the outbox', () => {
  test('keeps all that is put together while the host is away, and delivers it in order', async () => {
    const files = {
      'a.txt': 'Only on the host',
      '.agents/skills/ship/SKILL.md': '---\nname: ship\ndescription: Ships\n---\nGo.',
      '.claude/commands/greet.md': 'Greet $ARGUMENTS warmly.',
    }
    const pair = await onHost(() => 'Done.', { files })
    const { near, it, enter, host, home, server } = pair
    await pair.disconnect()

    await near.attach({ ...it, name: 'red.png', content: image })
    await near.attach({ ...it, name: 'a.pdf', content: pdfOf(['A page']).toString('base64') })
    expect(await enter('Read @a.txt')).toEqual({ status: 'packed' })
    await near.bufferText({ ...it, partId: 'mistake', text: 'A mistake' })
    await enter('Its end', { messageId: 'mistake' })
    const clip = await near.importRecording({ ...it, pcm })
    const noModel = tempFolder()
    await near.saveSetting({ key: 'voiceModelFolder', value: noModel })
    await near.transcribeClip({ ...it, ...clip })
    expect((await pair.draft()).contents.clips[0].error).toContain(noModel)
    await near.bufferText({ ...it, partId: 'skill', text: '/ship today' })
    await near.confirmClip({ ...it, ...clip, text: 'Spoken' })
    await enter('')
    await enter('/greet Ada')
    await near.setDraftText({ ...it, text: 'Next' })
    expect(await near.unpackParcel({ parcelId: 'mistake' })).toBe('Its end')

    const engine = await testEngine({ home })
    const sweep = () => {
      for (const file of readdirSync(join(home, 'files'))) {
        utimesSync(join(home, 'files', file), 0, 0)
      }
      return removeUnusedFiles(engine)
    }
    await sweep()
    await pair.connect()
    await pair.delivered()
    await expect.poll(() => server.turns.length).toBe(3)
    const [first, second, third] = (await pair.prompts()).map(({ content }) => textOf(content))
    expect(first).toMatch(/^Read @a\.txt[^]*A page[^]*Only on the host/)
    expect(first).toContain(`the path ${host.home}/files/`)
    expect(second).toMatch(/Use the skill ship: read [^]*today[^]*Transcription\]\nSpoken/)
    expect(third).toBe('/greet Ada')
    expect(JSON.stringify(server.turns[2].body)).toContain('Greet Ada warmly.')

    await sweep()
    expect([kindsIn(host.home), kindsIn(home)]).toEqual([['.pdf', '.png'], ['.wav']])
    expect(await pair.draft()).toMatchObject({
      text: 'Its end\n\nNext',
      buffering: true,
      contents: { parts: [{ part: { text: 'A mistake' } }] },
    })

    const [{ position }] = await pair.prompts()
    const fork = { sessionId: (await near.fork({ ...it, position, worktree: false })).id }
    const { text, contents } = await pair.draft(fork)
    expect([text, contents.parts.map(({ part }) => part.type)]).toEqual([
      'Read @a.txt',
      ['image', 'file'],
    ])
    expect(kindsIn(home)).toEqual(['.pdf', '.png', '.wav'])
    expect(pair.alerts).toEqual([])
  })

  test('sends no Stop late, lets nothing wait behind a refusal, and answers only what was asked', async () => {
    const [first, second] = [gate(), gate()]
    const ask = (question) => call('ask_user', { question })
    const pair = await onHost([
      [first, 'One.'],
      [second],
      ask('Red?'),
      ask('Round?'),
      'Done.',
      'Done.',
    ])
    const { near, far, it, enter, host, parcels, server } = pair
    const words = async () => (await near.listTypedWords(it)).map(({ field }) => field)
    const states = async () => (await parcels()).map(({ state }) => state.status)
    await enter('Go')
    await first.reached

    host.freeze()
    await enter('Late', { delivery: 'interrupt', messageId: 'late' })
    await enter('/compact')
    await enter('Behind', { messageId: 'behind' })
    await expect.poll(states).toEqual(['underway', 'waiting', 'waiting'])
    await expect(near.unpackParcel({ parcelId: 'late' })).rejects.toThrow('may have arrived')
    await pair.disconnect()
    await pair.connect()
    await expect.poll(states).toEqual(['refused'])
    expect((await far.getSession(it)).state.status).toBe('running')
    expect(server.turns).toHaveLength(1)

    await near.setTypedWords({ ...it, field: FIELDS.queued('behind', 'behind'), words: 'Edited' })
    await near.editQueuedPart({ ...it, messageId: 'behind', partId: 'behind', words: 'Edited' })
    expect(await words()).toEqual([])
    await near.removeQueued({ ...it, messageId: 'behind' })
    first.release()
    await second.reached
    expect(server.turns[1].lastText).toContain('Late')
    await enter('Now', { delivery: 'interrupt' })

    const asked = async (question) => {
      await expect.poll(async () => (await near.getSession(it)).state.ask?.question).toBe(question)
      return near.getSession(it)
    }
    const askId = askIdOf(await asked('Red?'))
    await pair.disconnect()
    await enter('Yes', { askId })
    await enter('Really', { askId })
    await pair.connect()
    const round = await asked('Round?')
    await near.setTypedWords({ ...it, field: FIELDS.answer(askIdOf(round)), words: 'No' })
    await near.answer({ ...it, callId: round.state.callId, answer: { type: 'reply', text: 'No' } })
    expect(await words()).toEqual([])
    await expect.poll(() => server.turns.length).toBe(6)
    expect(server.turns.slice(3, 5).map(({ results }) => results.at(-1).text)).toEqual([
      'The user answered: Yes',
      'The user answered: No',
    ])
    expect(server.turns[5].lastText).toContain('Really')
  })

  test("waits in order while the host cannot store, and fetches a fork's draft after a lost answer", async () => {
    const pair = await twoMachines(() => 'Done.')
    const { far, host } = pair
    const it = await pair.newSession()
    const states = async () => (await pair.near.listParcels(it)).map(({ state }) => state)
    const fileStore = join(host.home, 'files')
    writeFileSync(fileStore, '')
    await pair.near.attach({ ...it, name: 'red.png', content: image })
    for (const text of ['First', 'Second']) {
      await pair.near.sendDraft({ ...it, messageId: text, text })
    }
    await expect
      .poll(states)
      .toEqual([
        { status: 'waiting', problem: expect.stringContaining('free space') },
        { status: 'waiting' },
      ])
    rmSync(fileStore)
    await expect.poll(states, { timeout: 15_000 }).toEqual([])
    await expect.poll(() => pair.server.turns.length).toBe(2)
    await far.waitForRun(it)
    const entries = await far.entriesBefore({ ...it, position: 1000, limit: 100 })
    const prompts = entries.filter(({ origin }) => origin === 'person')
    expect(prompts.map(({ id }) => id)).toEqual(['First', 'Second'])

    // The fork is listed before it is filled, and before the answer leaves.
    const made = new Promise((resolve) =>
      far.on('engine', ({ session }) => {
        if (session && session.id !== it.sessionId) resolve((host.freeze(), session.id))
      }),
    )
    void pair.near.fork({ ...it, position: prompts[0].position, worktree: false })
    const fork = { sessionId: await made, knownRevision: null }
    await pair.near.kill()
    await pair.launch()
    await expect
      .poll(() => pair.near.getDraft(fork), { timeout: 15_000 })
      .toMatchObject({ text: 'First', contents: { parts: [{ part: { type: 'image' } }] } })

    // The host leaves the settings while the app is not running.
    await pair.near.kill()
    writeFileSync(join(pair.home, 'settings.json'), '{}')
    await pair.launch()
    await expect
      .poll(() => pair.near.listTemplates())
      .toEqual([{ name: 'Unsent to box', partCount: 2 }])
  })

  test('keeps unsent words as a template when their session or their host goes', async () => {
    const pair = await onHost([])
    const { near, far, it, enter, alerts, home } = pair
    const [deletedHere, left] = [await pair.newSession(), await pair.newSession()]
    await near.setDraftText({ ...deletedHere, text: 'Not wanted' })
    await near.deleteSession(deletedHere)

    await pair.disconnect()
    await near.attach({ ...it, name: 'red.png', content: image })
    await enter('Waiting')
    await near.setDraftText({ ...it, text: 'In the box' })
    await near.setTypedWords({ ...it, field: 'comment:a.txt', words: 'A comment' })
    await near.setTypedWords({ ...it, field: 'find', words: 'a query' })
    await far.deleteSession(it)
    await pair.connect()
    await expect.poll(() => alerts).toEqual([expect.stringMatching(/deleted.*“Unsent to box”/)])

    await near.applyTemplate({ ...left, name: 'Unsent to box' })
    const { contents } = await pair.draft(left)
    const words = contents.parts.map(({ part }) => wordsOf(part) || part.type)
    expect(words).toEqual(['Waiting', 'image', 'In the box', 'A comment'])

    await near.removeHost({ name: 'box' })
    await expect.poll(() => alerts[1]).toMatch(/box has been removed.*“Unsent to box 2”/)
    const { client } = await testEngine({ home })
    expect([await client.listHostedDrafts(), await client.listTypedWords()]).toEqual([[], []])
    expect(await client.listTemplates()).toHaveLength(2)
  })
})
