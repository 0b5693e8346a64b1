// What only a window can reach in these homes is in tests/e2e/released-home.spec.ts.
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { testCli } from '../support/cli.ts'
import { testEngine } from '../support/engine.ts'
import { tempFolder } from '../support/folders.ts'
import { git, readTree } from '../support/git.ts'
import { releasedHomes, unpackHome } from '../support/released-home.ts'
import { call, changedPrefix, standIn } from '../support/vitest-stand-in.ts'

const bash = (command) => call('bash', { command })

describe.each(releasedHomes())('a home folder written by %s', (release) => {
  async function open(script) {
    const server = await standIn(script)
    const { home, folder, sessions } = unpackHome(release, tempFolder())
    const cli = testCli({ env: { ...server.env, REPRISE_HOME: home } })
    const json = async (...args) => JSON.parse((await cli.reprise(...args, '--json')).stdout)

    /** Resumes to the end, and gives the requests, which must extend the release's last one. */
    async function goOn(title, ...args) {
      const sentBefore = server.turns.length
      expect(await cli.reprise('resume', sessions[title].id, ...args)).toMatchObject({ status: 0 })
      const turns = server.turns.slice(sentBefore)
      expect(changedPrefix(sessions[title].request, turns[0].body)).toBeNull()
      return turns
    }
    return { ...cli, folder, sessions, json, goOn }
  }

  test('lists and finds all that the release did', async () => {
    const { sessions, json, reprise } = await open()
    const listed = await json('list')
    const stateOf = ({ id }) =>
      listed.filter((it) => it.id === id).map((it) => it.reason ?? it.status)
    expect(listed).toHaveLength(6)
    expect(Object.entries(sessions).map(([title, it]) => [title, ...stateOf(it)])).toEqual([
      ['Ruled', 'idle'],
      ['Asking', 'approval'],
      ['Limited', 'max_turns'],
      ['Worktree', 'idle'],
      ['Finished', 'idle'],
      ['Killed', 'interrupted'],
    ])
    expect(await json('search', 'marmalade')).toMatchObject([{ id: sessions.Finished.id }])
    expect(await reprise('doctor')).toMatchObject({ status: 0 })
  })

  test('passes the checks on what a host sends', async () => {
    const { client } = await testEngine({ home: unpackHome(release, tempFolder()).home })
    const snapshots = []
    client.on('feed', ({ message }) => snapshots.push(message.transcript))
    for (const { id: sessionId } of await client.listSessions()) {
      await client.subscribe({ sessionId, subscriptionId: sessionId })
      await client.getDraft({ sessionId, knownRevision: null })
      await client.listChanges({ sessionId, scope: 'session' })
      await Promise.all([client.folderStatus({ sessionId }), client.describeContext({ sessionId })])
    }
    await Promise.all([client.listRules(), client.search({ text: 'marmalade' })])
    expect(snapshots.filter((it) => it?.entries[0].position === 1)).toHaveLength(6)
  })

  test('exports all that the release did', async () => {
    const { sessions, exported } = await open()
    const { Killed, ...atRest } = sessions
    for (const session of Object.values(atRest)) {
      expect(await exported(session.id)).toMatchObject(session.exported)
    }
    expect((await exported(Killed.id)).messages.at(-1)).toMatchObject({
      partial: true,
      parts: [{ text: 'Cut off in the' }],
    })
  })

  test('has sessions that go on from where each stood', async () => {
    const { goOn } = await open()
    const [{ body }] = await goOn('Finished', 'More')
    expect(body.messages[0].content.at(-1).source.media_type).toBe('image/png')
    expect((await goOn('Asking', '--approve', 'all'))[0].results[0].text).toContain('approved')
    expect((await goOn('Limited'))[0].results[0].text).toContain('Buy jam.')
    const afterKill = await goOn('Killed')
    expect(afterKill.map(({ lastText }) => lastText)).toEqual(['[CONTINUE]', 'A queued message.'])
    expect(afterKill[0].body.messages.at(-2).content[0].text).toBe('Cut off in the')
  })

  test('keeps its rule, and still asks about other commands', async () => {
    const { goOn, reprise, sessions } = await open([
      bash('mkdir -p build'),
      'Done.',
      bash('touch other'),
    ])
    expect((await goOn('Ruled', 'Again'))[1].results).toMatchObject([{ isError: false }])
    expect(await reprise('resume', sessions.Ruled.id, 'Another')).toMatchObject({ status: 3 })
  })

  test('keeps its worktree, and its trust in the set-up of a new one', async () => {
    const { goOn, reprise, exported, folder, sessions } = await open([
      bash('echo more >> branch.txt'),
      'Done.',
      'Ready.',
    ])
    const before = readTree(folder)
    const worktree = sessions.Worktree.exported.folder
    await goOn('Worktree', 'More')
    expect(readFileSync(join(worktree, 'branch.txt'), 'utf8')).toBe('apart\nmore\n')
    expect(git(worktree, 'branch', '--show-current')).toMatch(/^reprise\//)

    const { events } = await reprise('run', 'Go', '--worktree', '--dir', folder, '--json')
    expect(readTree((await exported(events[0].id)).folder)['set-up.txt']).toBe('ready\n')
    expect(readTree(folder)).toEqual(before)
  })
})
