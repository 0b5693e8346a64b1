// The two engines' sides of a message to a host. `outbox.test.ts` has the link between them.
import { randomUUID } from 'node:crypto'
import { join } from 'node:path'
import Database from 'better-sqlite3'
import { describe, expect, test } from 'vitest'
import { openDatabase } from '../../src/main/engine/store/database.ts'
import { migrate } from '../../src/main/engine/store/migrate.ts'
import { MIGRATIONS } from '../../src/main/engine/store/migrations/index.ts'
import { newSession } from '../../src/main/engine/store/new-session.ts'
import { databasePath } from '../../src/main/engine/store/paths.ts'
import { insertSession } from '../../src/main/engine/store/queries/sessions.ts'
import { rebuild } from '../../src/main/engine/store/salvage/rebuild.ts'
import { testEngine, testSession } from '../support/engine.ts'
import { tempFolder } from '../support/folders.ts'
import { gate } from '../support/vitest-stand-in.ts'

const parcelOf = (text, more = {}) => ({
  id: randomUUID(),
  text,
  parts: [],
  buffered: false,
  ...more,
})

async function receiving(script, options) {
  const session = await testSession(script, options)
  const { client, id: sessionId, entries } = session
  return {
    ...session,
    deliver: (parcel) => client.deliverParcel({ sessionId, parcel }),
    prompts: async () => (await entries()).filter(({ origin }) => origin === 'person'),
  }
}

describe('a parcel that comes again', () => {
  test('does nothing, though its message was rewound, edited or taken out of the queue', async () => {
    const held = gate()
    const { client, id, deliver, settled, prompts, engine, server } = await receiving([
      'One.',
      [held, 'Two.'],
      'Three.',
    ])
    const [rewound, running, removed, edited] = ['a @none.txt', 'b', 'c', 'd'].map((text) =>
      parcelOf(text),
    )
    const receipt = await deliver(rewound)
    await settled()
    const [{ position }] = await prompts()
    await client.rewind({ sessionId: id, point: { position }, choice: { scope: 'conversation' } })
    for (const parcel of [running, removed, edited]) await deliver(parcel)
    await client.removeQueued({ sessionId: id, messageId: removed.id })
    await client.editQueuedPart({
      sessionId: id,
      messageId: edited.id,
      partId: edited.id,
      words: 'e',
    })

    expect(await deliver(rewound)).toEqual(receipt)
    for (const parcel of [running, removed, edited]) await deliver(parcel)
    expect(await engine.store.listQueue(id)).toMatchObject([{ content: [{ text: 'e' }] }])
    held.release()
    await settled()
    expect(server.turns).toHaveLength(3)
  })

  test('compacts once, also if both copies come together', async () => {
    const { deliver, settled, say, server } = await receiving(() => 'Done.')
    await say('Go')
    const parcel = parcelOf('/compact')
    const receipts = await Promise.all([deliver(parcel), deliver(parcel)])
    await settled()
    await say('On')
    expect([...receipts, await deliver(parcel)]).toEqual(Array(3).fill({ status: 'sent' }))
    await settled()
    expect(server.requestsFor('summary')).toHaveLength(1)
  })

  test('stays refused, though it could now be taken', async () => {
    const held = gate()
    const { deliver, start, settled } = await receiving([[held, 'Done.']])
    await start('Go')
    const parcel = parcelOf('/compact')
    const refusal = await deliver(parcel)
    expect(refusal).toEqual({ status: 'refused', reason: expect.stringContaining('running') })
    held.release()
    await settled()
    expect(await deliver(parcel)).toEqual(refusal)
  })
})

test('a host takes only whole files, no parcel without them, and leaves its own draft alone', async () => {
  const { client, id: sessionId, deliver, settled } = await receiving(['Done.'])
  const file = `${'0'.repeat(64)}.pdf`
  await expect(client.storeFile({ file, content: btoa('other') })).rejects.toThrow(
    'not the content',
  )
  const parts = [{ id: 'p', type: 'file', name: 'a.pdf', text: 'A', file }]
  expect((await deliver(parcelOf('Read', { parts }))).reason).toContain('missing')

  await client.bufferText({ sessionId, partId: 'own', text: 'Typed on the host' })
  await client.setDraftText({ sessionId, text: 'And more' })
  const before = await client.getDraft({ sessionId, knownRevision: null })
  await deliver(parcelOf('From afar'))
  await settled()
  expect(await client.getDraft({ sessionId, knownRevision: null })).toEqual(before)
})

describe("the drafts of a host's session", () => {
  const hosted = { sessionId: 'abcdef012345' }

  test('are taken only once the host is named, and make no session here', async () => {
    const { client, id } = await testSession([])
    const type = () => client.setDraftText({ ...hosted, text: 'Typed' })
    await expect(type()).rejects.toMatchObject({ code: 'not_found' })
    await expect(client.keepDraftsFor({ sessionId: id, host: 'box' })).rejects.toThrow(
      'this machine',
    )
    await client.keepDraftsFor({ ...hosted, host: 'box' })
    await type()
    expect(await client.listSessions()).toMatchObject([{ id }])
    await expect(client.getSession(hosted)).rejects.toMatchObject({ code: 'not_found' })
  })

  test('are refused at once if too large, and go one by one', async () => {
    const { client } = await testEngine()
    await client.keepDraftsFor({ ...hosted, host: 'box' })
    for (const partId of ['a', 'b']) {
      await client.addDraftPart({ ...hosted, partId, text: partId.repeat(2_500_000) })
    }
    const outcome = await client.sendDraft({ ...hosted, messageId: 'm', text: 'c' })
    expect(outcome).toMatchObject({ status: 'too_large', divisible: true })
    await client.sendOneByOne({ ...hosted, text: 'c' })
    const parcels = await client.listParcels(hosted)
    expect(parcels.map(({ parcel }) => parcel.parts[0].text[0])).toEqual(['a', 'b', 'c'])
    const draft = await client.getDraft({ ...hosted, knownRevision: null })
    expect(draft).toMatchObject({ buffering: false, contents: { parts: [] } })
  })

  test('come through a repair, also one that cannot read whose they are', async () => {
    const { client, home, close } = await testEngine()
    await client.keepDraftsFor({ ...hosted, host: 'box' })
    await client.sendDraft({ ...hosted, messageId: 'm', text: 'Waiting' })
    await client.setDraftText({ ...hosted, text: 'Typed' })
    await close()
    const db = new Database(databasePath(home))
    db.exec('PRAGMA foreign_keys = OFF; DROP TABLE draft_owners').close()
    await rebuild(databasePath(home), MIGRATIONS)

    const { client: repaired } = await testEngine({ home })
    expect((await repaired.getDraft({ ...hosted, knownRevision: null })).text).toBe('Typed')
    expect(await repaired.listParcels()).toMatchObject([{ parcel: { text: 'Waiting' } }])
  })
})

test('the upgrade keeps every draft, and they still go with their session', async () => {
  const home = tempFolder()
  const old = migrate(new Database(join(home, 'reprise.db')), MIGRATIONS.slice(0, 5))
  old.exec("INSERT INTO workspaces VALUES ('/w', 'w')")
  insertSession(old, newSession('s', '/w', {}))
  old.exec(`
    INSERT INTO drafts VALUES ('s', 3, 1, '"Box"');
    INSERT INTO draft_parts VALUES ('s', 'p', 1, 1, 0, NULL, '{}');
    INSERT INTO clips VALUES ('z', 's', '{}'), ('a', 's', '{}');
    INSERT INTO clip_audio VALUES ('z', x'02'), ('z', x'01');
    INSERT INTO typed_words VALUES ('s', 'rename', '"New"'), (NULL, 'search', '"q"')`)
  const rowsOf = (db) =>
    ['drafts', 'draft_parts', 'clips', 'clip_audio', 'typed_words'].flatMap((table) =>
      db.prepare(`SELECT * FROM ${table} ORDER BY rowid`).all(),
    )
  const before = rowsOf(old)
  old.close()

  const { db, close } = await openDatabase(home)
  expect(rowsOf(db)).toEqual(before)
  db.exec('DELETE FROM sessions')
  expect(rowsOf(db)).toMatchObject([{ field: 'search' }])
  await close()
})
