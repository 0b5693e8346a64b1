import { readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { callFrom, expect, expectAccessible, test } from '../support/app.ts'
import { commitFiles, git, initRepository, writeScript } from '../support/git.ts'
import { call, gate } from '../support/stand-in.ts'

const SECRET = 'hunter2'
const box = (page, name) => page.getByLabel(name, { exact: true }).and(page.locator(TEXT_FIELDS))
const TEXT_FIELDS =
  ':is(textarea, input:not([type=checkbox], [type=radio], [type=file])):visible:enabled'

/** Each opens a place with text fields. The test finds the fields there by itself. */
const PLACES = {
  'the plan, the queue and the box': async (app, again) => {
    await open(app, 'Plan')
    if (again) return expect(box(app.page, 'Plan')).toBeVisible()
    await app.button('Edit plan').click()
    await app.button('Edit queued item 1').click()
  },
  'a question': async (app) => {
    await open(app, 'Question')
    await expect(app.button('Skip')).toBeVisible()
  },
  'an approval': async (app) => {
    await open(app, 'Approval')
    await expect(app.button('Allow once')).toBeVisible()
  },
  'a recording': async (app) => {
    await open(app, 'Work')
    await expect(box(app.page, 'Spoken words')).toBeVisible()
  },
  'a part': async (app) => {
    await app.button('Edit part 1').click()
  },
  'a template': (app) => app.button('Templates').click(),
  'a summary': (app) => app.button(/^Edit summary/).click(),
  'a check': (app) => app.menu('runUntil'),
  'a title': (app) => app.menu('rename'),
  'an earlier message': async (app) => {
    await app.transcript.getByText('More', { exact: true }).hover()
    await app.page.locator('[data-type=person]').last().getByLabel('Actions').click()
    await app.page.getByRole('menuitem', { name: /^Edit/ }).click()
  },
  'a commit': (app) => app.menu('commit'),
  'a pull request': (app) => app.menu('push'),
  'a comment': async (app, again) => {
    if (!again) await app.menu('reviewChanges')
    if (!again) await app.button('Comment on line 1').first().click()
    await expect(box(app.page, 'Comment')).toBeVisible()
  },
  'a new branch': async (app) => {
    await app.button('Other ways to start').click()
    await app.page.getByRole('menuitem', { name: /^On a branch/ }).click()
    await expect(box(app.page, 'Base')).toBeVisible()
  },
  find: async (app) => {
    await app.menu('find')
    await expect(box(app.page, 'Find in this session')).toBeVisible()
  },
  search: async (app) => {
    await app.menu('search')
    await expect(box(app.page, 'Search all sessions')).toBeVisible()
  },
  'general settings': (app) => settings(app, 'General', 'Proxy'),
  'model settings': (app) => settings(app, 'Models', 'Context window'),
  'a provider': async (app) => {
    await app.button('Add a provider').press('Enter')
    await app.page.getByText('key variable and headers').click()
  },
  'agent settings': (app) => settings(app, 'Agent', 'Cost of a session'),
  'voice settings': (app) => settings(app, 'Voice', 'Language'),
  permissions: async (app, again) => {
    await settings(app, 'Permissions', 'New rule')
    if (!again) await app.button('Edit Read(./.env)').press('Enter')
    await expect(box(app.page, 'Rule')).toBeVisible()
  },
  'an MCP server': async (app, again) => {
    await settings(app, 'MCP')
    if (!again) await app.button('Add server').press('Enter')
    await expect(box(app.page, 'Name')).toBeVisible()
  },
  'a webhook': async (app) => {
    await settings(app, 'Webhooks')
    await app.button('Add webhook').press('Enter')
  },
  'a host': (app) => app.menu('addHost'),
}

const DIALOGS = /template|summary|check|title|earlier|commit|pull|branch|webhook|provider|host/
const isSecret = (place, label) =>
  /^(API key|Key, if|Key variable|Proxy|Variables|Headers|Secret)/.test(label) ||
  (place === 'a webhook' && label === 'Address') ||
  (place === 'a host' && label === 'Command')

async function open({ page }, title) {
  await page.getByRole('navigation').getByText(title, { exact: true }).click()
  await expect(page.getByRole('heading', { name: title, exact: true })).toBeVisible()
  await expect(box(page, 'Message')).toBeVisible()
}

async function settings(app, tab, field?) {
  if (tab === 'General') await app.menu('settings')
  await app.page.getByRole('tab', { name: tab }).focus()
  if (field) await expect(box(app.page, field)).toBeVisible()
}

/** Goes to every place, and gives `visit` each field there. */
async function tour(app, again, visit) {
  for (const [place, go] of Object.entries(PLACES)) {
    await test.step(place, async () => {
      await go(app, again)
      const scope = DIALOGS.test(place) ? app.page.getByRole('dialog') : app.page
      const fields = scope.locator(TEXT_FIELDS)
      await expect(fields.first()).toBeVisible()
      const labels = await fields.evaluateAll((all) =>
        all.map((it) => it.getAttribute('aria-label') ?? it.labels[0].textContent),
      )
      for (const label of labels) await visit(box(scope, label), place, label)
      // Outside the dialog, which closes it.
      if (DIALOGS.test(place)) await app.page.mouse.click(3, 300)
      await expect(app.page.getByRole('dialog')).toBeHidden()
    })
  }
}

test('what is typed into any field is there after a kill, unless it is a secret @slow', async ({
  reprise,
}) => {
  test.setTimeout(240_000)
  const replies = {
    Plan: call('present_plan', { plan: '1. Deploy' }),
    Question: call('ask_user', { question: 'Which one?' }),
    Approval: call('bash', { command: 'touch made' }),
    Work: call('edit_file', { path: 'a.txt', old: 'old', new: 'new' }),
  }
  const server = await reprise.standIn(({ lastText, results }) =>
    results.length > 0
      ? Array.from({ length: 300 }, (_, n) => (n * 7919).toString(36)).join(' ')
      : (replies[lastText] ?? 'Done.'),
  )
  const folder = reprise.folder({ 'a.txt': 'old\n' })
  initRepository(folder)
  const [remote, bin] = [reprise.folder(), reprise.folder()]
  writeScript(bin, 'gh', 'true')
  git(remote, 'init', '--quiet', '--bare')
  git(folder, 'remote', 'add', 'origin', remote)
  git(folder, 'push', '--quiet', 'origin', 'main')
  reprise.settings({ permissions: { deny: ['Read(./.env)'] } })
  const PATH = `${bin}${delimiter}${process.env.PATH}`
  const first = await reprise.launch({ env: { ...server.env, PATH } })
  const engine = async (name, params) => {
    const { value, failure } = await callFrom(first.page, name, params)
    expect(failure).toBeUndefined()
    return value
  }
  const say = async (sessionId, text) => {
    await engine('sendDraft', { sessionId, messageId: text, text })
    await engine('waitForRun', { sessionId })
  }
  const ids = {}
  for (const title of Object.keys(replies)) {
    const create = title === 'Work' ? 'createWorktreeSession' : 'createSession'
    const session = await engine(create, { folder, options: { approve: 'edits' } })
    if (title === 'Work') commitFiles(session.folder, { 'b.txt': 'b' })
    ids[title] = session.id
    await engine('updateSession', { sessionId: ids[title], title })
    await say(ids[title], title)
  }
  await say(ids.Plan, 'A follow-up')
  const work = { sessionId: ids.Work }
  for (const text of ['More', '/compact']) await say(ids.Work, text)
  await engine('setBuffering', { ...work, buffering: true })
  await engine('addDraftPart', { ...work, partId: 'part', text: 'A part' })
  const { clipId } = await engine('startRecording', work)
  await engine('appendRecording', { clipId, pcm: Buffer.alloc(32_000, 1).toString('base64') })
  await engine('finishRecording', { ...work, clipId })

  // These stay on the screen from one place to the next.
  const lasting = ['Message', 'Spoken words', 'Comment']
  const wordsFor = (place, label) =>
    `Do not touch ${label}${lasting.includes(label) ? '' : ` in ${place}`}`.toLowerCase()
  await tour(first, false, async (field, place, label) => {
    await field.fill(isSecret(place, label) ? `${SECRET} here` : wordsFor(place, label))
  })
  await first.kill()

  const app = await first.relaunch()
  await tour(app, true, (field, place, label) =>
    expect(field).toHaveValue(isSecret(place, label) ? '' : wordsFor(place, label)),
  )
  for (const file of ['reprise.db', 'reprise.db-wal']) {
    expect(readFileSync(join(reprise.home, file)).includes(SECRET)).toBe(false)
  }

  await open(app, 'Work')
  await app.button('Send (1)').click()
  await expect(app.button('Send without it')).toBeVisible()
})

test('no key, click or late card loses or overtakes what is typed @slow', async ({ reprise }) => {
  const [working, asking] = [gate(), gate()]
  const server = await reprise.standIn([
    ['Working.', working],
    ['Next.', asking, call('bash', { command: 'touch made' })],
    call('ask_user', { question: 'Which colour?' }),
    call('present_plan', { plan: '1. Paint it' }),
    call('present_plan', { plan: '1. Paint it again' }),
  ])
  const folder = reprise.folder({ 'params.ts': '' })
  const app = await reprise.launch({ folder, env: server.env })
  const { page, message, button, transcript } = app
  const rows = page.getByRole('list', { name: 'Queued' }).getByRole('listitem')

  await test.step('Enter sends after @param, and a command never goes to the model', async () => {
    await message.pressSequentially('Document @param')
    await expect(page.getByRole('option', { name: 'params.ts' })).toBeVisible()
    await message.press('Enter')
    await expect(transcript).toContainText('Working.')
    expect(server.turns[0].lastText).toBe('Document @param')
    await app.send('/rename New name')
    await expect(page.getByRole('heading', { name: 'New name' })).toBeVisible()
    await app.send('/cost of it')
    await expect(page.getByText('/cost takes no words')).toBeVisible()
    await expect(message).toHaveValue('/cost of it')
  })

  await test.step('a queued message comes back by Undo, and waits for its editor', async () => {
    await app.send('Delete it')
    await button('Remove queued item 1').click()
    await button('Undo').click()
    await button('Edit queued item 1').click()
    await page.keyboard.type(' NOT')
    await message.click()
    working.release()
    await expect(button('Stop')).toBeHidden()
    await expect(page.getByText('waiting until you finish the edit')).toBeVisible()
    await expectAccessible(page)
    await button('Save').click()
    await expect(transcript).toContainText('Next.')
    expect(server.turns[1].lastText).toBe('Delete it NOT')
  })

  await test.step('a follow-up waits behind an approval, and the box answers a question', async () => {
    asking.release()
    await expect(button('Allow once')).toBeVisible()
    await app.send('Afterwards')
    await expect(rows).toHaveText([/Afterwards/])
    await button('Allow once').click()
    await expect(button('Skip')).toBeVisible()
    await app.send('Blue')
    await expect(button('Edit plan')).toBeVisible()
    expect(server.turns[3].results[0].text).toContain('Blue')
  })

  await test.step('an edit that the first release kept is taken over, and windows share it', async () => {
    const [{ id, state }] = (await callFrom(page, 'listSessions')).value
    const slot = [`plan:${id}`, `${state.callId}\n1. Paint it\n2. Wait`]
    await page.evaluate(([key, words]) => localStorage.setItem(key, words), slot)
    await page.reload()
    await expect(transcript.getByRole('region')).toContainText('Wait')
    await expect.poll(() => page.evaluate(() => localStorage.length)).toBe(0)
    const opened = app.electron.waitForEvent('window')
    await app.menu('openInWindow')
    const other = await opened
    await box(other, 'Plan').fill('1. Paint it twice')
    await expect(transcript.getByRole('region')).toContainText('Paint it twice')
    await other.close()
  })

  await test.step('a plan keeps its edits, also when it is stopped', async () => {
    await box(page, 'Or say what should change').fill('Use\nbrushes')
    await button('Ask for changes').click()
    await expect(transcript).toContainText('Paint it again')
    expect(server.turns[4].results[0].text).toMatch(/Use\nbrushes[^]*Paint it twice/)
    await button('Edit plan').click()
    await box(page, 'Plan').fill('1. Leave it')
    await button('Stop').click()
    await button('Put in the box').click()
    await expect(message).toHaveValue('1. Leave it')
    await expect(button('Put in the box')).toBeHidden()
  })

  await test.step('a click outside a form keeps even its secrets, and Cancel does not', async () => {
    await app.menu('settings')
    await settings(app, 'Webhooks')
    await button('Add webhook').click()
    await box(page, 'Secret').fill(SECRET)
    await page.mouse.click(3, 300)
    await button('Add webhook').click()
    await expect(box(page, 'Secret')).toHaveValue(SECRET)
    await button('Cancel').click()
    await button('Add webhook').click()
    await expect(box(page, 'Secret')).toHaveValue('')
    await button('Cancel').click()
    await app.menu('overview')
  })

  await test.step('a setting is saved however it is left, or says that it is not', async () => {
    const saved = async () => (await callFrom(page, 'getSettings')).value.settings
    const leaveWith = async (label, text, leave) => {
      await app.menu('settings')
      await settings(app, 'Agent')
      await box(page, label).fill(text)
      await leave()
    }
    await leaveWith('Cost of a session', '5', () => page.keyboard.press('Escape'))
    await expect.poll(saved).toMatchObject({ maxSessionCostUsd: 5 })
    await app.menu('overview')
    await leaveWith('Turns in a session', '70', () => app.menu('overview'))
    await expect.poll(saved).toMatchObject({ maxSessionTurns: 70 })
    await leaveWith('Turns for one prompt', '500', () => app.menu('overview'))
    await expect(page.getByRole('alert')).toHaveText(/“Turns for one prompt” was not saved.*100/)
  })
})

test('a half-written comment outlasts its file, and a toast moves no setting @slow', async ({
  reprise,
}) => {
  const server = await reprise.standIn([
    call('edit_file', { path: 'a.txt', old: 'old', new: 'new' }),
    'Written.',
    call('edit_file', { path: 'a.txt', old: 'new', new: 'old' }),
    'Put back.',
  ])
  reprise.settings({ approve: 'all' })
  const app = await reprise.launch({
    folder: reprise.folder({ 'a.txt': 'old\n' }),
    env: server.env,
  })
  const { page, button } = app
  await app.send('Write')
  await expect(app.transcript).toContainText('Written.')
  await app.menu('reviewChanges')
  await button('Comment on line 1').first().click()
  await box(page, 'Comment').fill('Do NOT')
  await app.send('Put it back')
  await expect(page.getByText('Your comment on a.txt')).toBeVisible()
  await expect(box(page, 'Comment')).toHaveValue('Do NOT')
  await button('Add comment').click()
  await expect(box(page, 'Comment')).toBeHidden()
  await expect(page.getByText(/a\.txt, .*line 1: Do NOT/)).toBeVisible()

  await app.resize(800, 600)
  await app.menu('settings')
  await settings(app, 'Agent')
  const tab = page.getByRole('tab', { name: 'Agent' })
  const before = await tab.boundingBox()
  await app.electron.evaluate(({ dialog }) => {
    dialog.showOpenDialog = () => Promise.reject(new Error('No dialog'))
  })
  await app.menu('addFolder')
  await expect(page.getByRole('alert')).toBeInViewport({ ratio: 1 })
  expect(await tab.boundingBox()).toEqual(before)
})

test('the first run’s form is there after a kill, but for its key @slow', async ({ reprise }) => {
  const words = { Address: 'localhost:1', 'Model name': 'small', 'Key, if it needs one': SECRET }
  const first = await reprise.launch()
  await first.button(/local or compatible server/).click()
  for (const [label, text] of Object.entries(words)) await box(first.page, label).fill(text)
  await callFrom(first.page, 'listTypedWords', {})
  await first.kill()
  const { page, button } = await first.relaunch()
  await button(/local or compatible server/).click()
  for (const [label, text] of Object.entries(words)) {
    await expect(box(page, label)).toHaveValue(text === SECRET ? '' : text)
  }
})
