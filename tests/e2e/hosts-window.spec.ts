import {
  appendFileSync,
  existsSync,
  mkdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs'
import { join } from 'node:path'
import { callFrom, expect, expectAccessible, test as base } from '../support/app.ts'
import { initRepository } from '../support/git.ts'
import { claude, jsonLines } from '../support/history-lines.ts'
import { startOAuthServer } from '../support/oauth-server.ts'
import { startHost, whyNoSshd } from '../support/sshd.ts'
import { call, gate, STAND_IN_KEY } from '../support/stand-in.ts'

const test = base.extend({
  // oxlint-disable-next-line no-empty-pattern -- Playwright reads the fixtures from the pattern.
  newHost: async ({}, provide) => {
    const hosts = []
    await provide(async (options) => hosts[hosts.push(await startHost(options)) - 1])
    for (const host of hosts) await host.close()
  },
})

test.skip(whyNoSshd() !== null, whyNoSshd() ?? '')

const settingsIn = (home) => JSON.parse(readFileSync(join(home, 'settings.json'), 'utf8'))
const copied = (app) => app.electron.evaluate(({ clipboard }) => clipboard.readText())
const pathField = (page) => page.getByRole('combobox', { name: 'Folder' })

async function openOnBox(app, path) {
  await app.button('Hosts').click()
  await app.page.getByRole('menuitem', { name: 'Open a folder on box…' }).click()
  await expect(app.page.getByRole('option', { name: 'Choose ~/' })).toBeVisible()
  await pathField(app.page).fill(path)
  await app.button('Choose').click()
  await expect(app.page.getByRole('banner')).toContainText('box')
}

test('a laptop without a key adds a host, picks a folder there and sends it a key @slow', async ({
  newHost,
  reprise,
}) => {
  const server = await reprise.standIn(['Hello from afar.'], { models: ['small-model'] })
  const host = await newHost()
  const odd = '-it’s $(a) folder'
  for (const name of [`work/${odd}`, 'work/site', 'notes']) {
    mkdirSync(join(host.userFolder, name), { recursive: true })
  }
  const app = await reprise.launch({ env: host.env })
  const { page, button } = app
  const dialog = page.getByRole('dialog')
  const check = () => page.getByLabel('Destination').press('Enter')

  await expectAccessible(page)
  await button(/^Add a host… Work/).click()
  await page.getByLabel('Destination').fill('-oProxyCommand=true')
  await check()
  await expect(dialog.getByRole('alert')).toContainText('is not a destination')

  // A host that never answers.
  await page.getByLabel('Destination').fill('tester@box')
  await dialog.getByLabel('Command').fill('cat >/dev/null; :')
  await check()
  await expect(dialog).toContainText('Reaching box…')
  await expect.poll(host.connections).toBe(1)
  await button('Cancel').click()
  await expect.poll(host.connections).toBe(0)

  const installed = join(host.bin, 'reprise')
  renameSync(installed, `${installed}.away`)
  await button('Add a host').click()
  await page.getByLabel('Destination').fill('tester@box')
  await check()
  await dialog.getByRole('button', { name: 'Copy' }).last().click()
  await expect.poll(() => copied(app)).toContain('npm install')
  await expectAccessible(page)
  expect(existsSync(join(reprise.home, 'settings.json'))).toBe(false)

  // As with a version manager, only the login shell finds it.
  const managed = join(host.root, 'managed')
  mkdirSync(managed)
  renameSync(`${installed}.away`, join(managed, 'reprise'))
  appendFileSync(join(host.userFolder, '.profile'), `PATH=${managed}:$PATH\n`)
  await app.resize(800, 600)
  await check()
  await expect(dialog.getByText(managed)).toBeInViewport({ ratio: 1 })
  await button('Use this command').click()

  await expect(dialog.getByRole('option')).toHaveText([
    'Choose ~/',
    'The folder above',
    'notes',
    'project',
    'work',
  ])
  await expectAccessible(page)
  await pathField(page).fill('~/none/')
  await expect(dialog.getByRole('alert')).toContainText('does not exist')
  await pathField(page).fill('~/WO')
  await expect(dialog.getByRole('option')).toHaveText(['work'])
  await page.keyboard.press('Tab')
  await expect(dialog.getByRole('option', { name: odd })).toBeVisible()
  for (const key of ['ArrowDown', 'ArrowDown', 'Enter']) await page.keyboard.press(key)
  await expect(dialog.getByRole('option')).toHaveText([`Choose ~/work/${odd}/`, 'The folder above'])
  await page.keyboard.press('Enter')

  await expect(page.getByRole('banner')).toContainText(`~/work/${odd}`)
  await expect(page.getByRole('heading', { name: 'Choose a model for box' })).toBeVisible()
  await button(/local or compatible server/).click()
  await expect(page.getByText('is sent to box over SSH')).toBeVisible()
  await page.getByLabel('Address').fill(`${server.url}/v1`)
  await page.getByLabel('Key, if it needs one').fill(STAND_IN_KEY)
  await expectAccessible(page)
  await button('Connect').click()
  await expect(page.getByText('now start with small-model')).toBeVisible()
  await app.send('Hello')
  await expect(app.transcript).toContainText('Hello from afar.')
  expect(Object.keys(settingsIn(reprise.home))).toEqual(['hosts'])
  expect(
    [join(host.home, 'server-keys.json'), join(reprise.home, 'keys.json')].map(existsSync),
  ).toEqual([true, false])

  renameSync(join(managed, 'reprise'), installed)
  await app.menu('settings')
  await page.getByRole('tab', { name: 'Hosts' }).click()
  await button('Edit box').click()
  await dialog.getByLabel('Command').clear()
  await button('Check and save').click()
  await expect(dialog).toBeHidden()
  expect(settingsIn(reprise.home).hosts).toEqual({ box: { ssh: 'tester@box' } })
  await expect(page.getByRole('region', { name: 'box' })).toContainText('Connected')
  await expectAccessible(page)
  await button('Remove box').click()
  await button('Remove').click()
  await expect(page.getByText('No sessions yet.')).toBeVisible()
})

test('one path on two machines is two workspaces, and each is asked for its own @slow', async ({
  newHost,
  reprise,
}) => {
  const near = await reprise.standIn(['A needle here.'])
  const serve = 'echo "Local: http://localhost:5173/"; sleep 300'
  const far = await reprise.standIn([
    call('bash', { command: serve, background: true }),
    'A needle there, in a.txt.',
  ])
  const oauth = await startOAuthServer()
  const host = await newHost({
    env: far.env,
    settings: { approve: 'all', maxTurns: 7, mcpServers: { tracker: { url: oauth.url } } },
    files: { 'a.txt': 'A', '.reprise/settings.json': '{ "check": "true" }' },
  })
  initRepository(host.folder)
  const histories = join(host.userFolder, '.claude/projects/-p')
  mkdirSync(histories, { recursive: true })
  const history = claude.history(host.folder, [claude.user('Begun on the box')])
  writeFileSync(join(histories, 'one.jsonl'), jsonLines(history))
  reprise.settings({ hosts: host.hosts })
  const app = await reprise.launch({ folder: host.folder, env: { ...host.env, ...near.env } })
  const { page, button, transcript } = app
  const sidebar = page.getByRole('navigation')
  const trust = page.getByRole('region', { name: 'Workspace trust' })
  await app.send('Here')
  await expect(transcript).toContainText('A needle here.')

  await openOnBox(app, '~/project')
  await expect(sidebar.getByRole('heading')).toHaveText(['project', 'project'])
  await trust.getByRole('button', { name: 'Review…' }).click()
  await button('Trust').click()
  await expect(trust).toBeHidden()
  const { value: here } = await callFrom(page, 'reviewWorkspace', { workspace: host.folder })
  expect(here.items.map(({ status }) => status)).toEqual(['new'])

  await app.send('There')
  await transcript.getByRole('link', { name: 'a.txt' }).click()
  await expect.poll(() => copied(app)).toBe(join(host.folder, 'a.txt'))
  await button('localhost:5173').first().click()
  await expect(page.getByRole('dialog')).toContainText("ssh -N -L 5173:localhost:5173 'box'")
  await expect(page.getByRole('link', { name: 'localhost:5173' })).toHaveCount(0)
  await expectAccessible(page)
  await page.keyboard.press('Escape')
  await sidebar.getByRole('button', { name: 'Show sessions' }).first().click()
  await expect(sidebar.getByRole('link')).toHaveCount(1)

  await app.menu('settings')
  await expect(page.getByRole('heading', { name: 'On box', exact: true })).toBeVisible()
  await expectAccessible(page)
  await page.getByRole('tab', { name: 'Agent' }).click()
  const turns = page.getByLabel('Turns for one prompt')
  await expect(turns).toHaveValue('7')
  await turns.fill('8')
  await page.getByLabel('Settings of').selectOption('This machine')
  await expect(turns).toHaveValue('100')
  await expect.poll(() => settingsIn(host.home).maxTurns).toBe(8)

  await page.getByLabel('Settings of').selectOption('box')
  await page.getByRole('tab', { name: 'Permissions' }).click()
  await page.getByLabel('New rule').fill('Bash(make *)')
  await button('Add rule').click()
  await expect(button('Edit Bash(make *)')).toBeVisible()
  expect(settingsIn(host.home).permissions.allow).toEqual(['Bash(make *)'])
  expect(Object.keys(settingsIn(reprise.home))).toEqual(['hosts'])

  await app.electron.evaluate(({ shell }) => {
    shell.openExternal = async (url) => void (globalThis.opened = url)
  })
  await page.getByRole('tab', { name: 'MCP' }).click()
  await button('Sign in').click()
  const tracker = page.getByRole('article', { name: 'tracker' })
  // This test's sign-in page is on loopback, and so counts as the host's.
  await expect(page.getByText('Copied the address')).toBeVisible()
  expect(await app.electron.evaluate(() => globalThis.opened)).toBeUndefined()
  const approved = await fetch(await copied(app), { redirect: 'manual' })
  await tracker.getByRole('textbox').fill(approved.headers.get('location'))
  await expectAccessible(page)
  await page.keyboard.press('Enter')
  await expect(tracker).toContainText('You are signed in')
  oauth.close()

  await app.menu('search')
  await page.getByRole('searchbox').fill('needle')
  await expect(page.getByText('2 results', { exact: true })).toBeVisible()
  await page.getByLabel('Workspace', { exact: true }).selectOption('project on box')
  await expect(page.getByRole('listitem')).toHaveText([/needle there/])
  await app.menu('cost')
  await page.getByLabel('Split').selectOption('By workspace')
  await expect(page.getByRole('rowheader', { name: /^project/ })).toHaveCount(2)
  await expectAccessible(page)

  await app.menu('import')
  await expect(page.getByText('None was found')).toBeVisible()
  await page.getByLabel('Sessions on').selectOption('box')
  await button('Import: Begun on the box').click()
  await expectAccessible(page)
  await button('Open: Begun on the box').click()
  await button('Other ways to start').click()
  await page.getByRole('menuitem', { name: /^On a branch/ }).click()
  await page.getByLabel('Branch', { exact: true }).fill('afar')
  await button('Start').click()
  await expect(page.getByRole('banner')).toContainText(/box.*afar.*~\/\.reprise\/worktrees/)
})

test('while the link is down the window stays as it was, and says so once @slow', async ({
  newHost,
  reprise,
}) => {
  const far = await reprise.standIn([
    ['A needle.', call('bash', { command: 'touch made' })],
    'Made.',
  ])
  const host = await newHost({ env: far.env })
  reprise.settings({ hosts: host.hosts })
  const first = await reprise.launch({ env: host.env })
  const lineIn = ({ page }) => page.getByRole('region', { name: 'Link to box' })
  await openOnBox(first, '~/project')
  await first.send('Make it')
  await expect(first.button('Allow once')).toBeVisible()
  await first.button('Inspector').click()
  await first.page.getByRole('tab', { name: 'Context' }).click()
  await expect(first.page.getByText('Instruction files')).toBeVisible()

  host.refuse()
  await expect(lineIn(first)).toContainText(/box cannot be reached.*Next try in \d+ s/)
  // Which has much of the window read again.
  await first.page.evaluate(() => dispatchEvent(new Event('focus')))
  await first.button('Allow once').click()
  await expect(first.page.getByRole('alert')).toHaveText([/nothing was sent/])
  await expect(first.page.getByText('Instruction files')).toBeVisible()
  await expect(first.page.getByRole('banner')).toContainText('~/project')
  await first.menu('overview')
  await first.page.getByRole('navigation').getByRole('link').click()
  await expect(first.transcript).toContainText('A needle.')
  await expectAccessible(first.page)
  await first.quit()

  const app = await first.relaunch()
  const { page } = app
  await expect(lineIn(app)).toContainText('box cannot be reached')
  await app.message.fill('Typed meanwhile')
  await expect(page.getByText('This is on box')).toHaveCount(2)
  await expectAccessible(page)
  const consequences = { overview: 'last seen', search: 'not searched', cost: 'leave it out' }
  for (const [screen, words] of Object.entries(consequences)) {
    await app.menu(screen)
    await expect(lineIn(app)).toContainText(words)
    await expect(page.getByRole('alert')).toHaveCount(0)
  }
  await app.menu('settings')
  await expect(page.getByText('This is on box')).toBeVisible()
  await page.getByRole('tab', { name: 'Hosts' }).click()
  await expect(page.getByRole('region', { name: 'box' })).toContainText('Not reached')
  await expectAccessible(page)

  await app.menu('search')
  await page.getByRole('searchbox').fill('needle')
  await app.button('Try now').click()
  await host.allow()
  await page.getByRole('listitem').getByRole('button').click({ timeout: 60_000 })
  await expect(app.message).toHaveValue('Typed meanwhile')
  expect(existsSync(join(host.folder, 'made'))).toBe(false)
  await app.button('Allow once').click()
  await expect(app.transcript).toContainText('Made.')
  await expect(page.getByText('Instruction files')).toBeVisible()
  await expect(page.getByRole('alert')).toHaveCount(0)
})

test('a Stop and keystrokes are not sent late, and the terminal comes back as it was @slow', async ({
  newHost,
  reprise,
}) => {
  const held = gate()
  const far = await reprise.standIn([['Before. ', held, 'After.']])
  const host = await newHost({ env: far.env })
  reprise.settings({ hosts: host.hosts })
  const app = await reprise.launch({ env: host.env })
  const { page } = app
  const screen = page.locator('.xterm-rows')
  const line = page.getByRole('region', { name: 'Link to box' })
  await openOnBox(app, '~/project')
  await app.send('Go')
  await expect(app.transcript).toContainText('Before.')
  await app.menu('terminal')
  await expect(page.locator('.xterm textarea')).toBeFocused()
  await page.keyboard.type('echo "at $HOME" | tr a-z A-Z | cut -c1-4\n')
  await expect(screen).toContainText('AT /')

  host.refuse()
  await expect(line).toContainText('cannot be reached')
  await page.keyboard.type('touch late\n')
  await app.button('Stop').click()
  await expect(page.getByRole('alert')).toHaveText([/nothing was sent/])
  await expect(page.getByText('terminal input is not sent')).toBeVisible()
  await expectAccessible(page)

  await host.allow()
  await callFrom(page, 'retryHost', { name: 'box' })
  await expect(line).toBeHidden()
  held.release()
  await expect(app.transcript).toContainText('Before. After.')
  await app.menu('terminal')
  await expect(page.locator('.xterm textarea')).toBeFocused()
  await page.keyboard.type('echo $((6*7))\n')
  await expect(screen).toContainText('42')
  expect((await screen.innerText()).match(/AT \//g)).toHaveLength(1)
  expect(existsSync(join(host.folder, 'late'))).toBe(false)
})
