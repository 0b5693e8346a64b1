import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { storedUrl } from '../../src/shared/addresses.ts'
import { callFrom, expect } from '../support/app.ts'
import { test } from '../support/app-on-host.ts'
import { git, initRepository, readTree } from '../support/git.ts'
import { whyNoSshd } from '../support/sshd.ts'
import { call, gate } from '../support/stand-in.ts'

test.skip(whyNoSshd() !== null, whyNoSshd() ?? '')

const numbered = (from) => Array.from({ length: 40 }, (_, at) => `word${from + at} `).join('')
const makeRepository = (host) => initRepository(host.folder)
const isIdle = async (host) => !(await host.reprise('list', '--json')).stdout.includes('"running"')

test('a run on a host outlasts the link and the app, and is then reviewed and merged @slow', async ({
  openOnHost,
}) => {
  const [linkCut, appKilled] = [gate(), gate()]
  const parts = [numbered(0), numbered(40), numbered(80)]
  const {
    server,
    host,
    app: first,
  } = await openOnHost(
    [
      call('edit_file', { path: 'sum.js', old: 'a - b', new: 'a + b' }),
      [parts[0], linkCut, parts[1], appKilled, parts[2]],
    ],
    { files: { 'sum.js': 'export const sum = (a, b) => a - b\n' }, prepare: makeRepository },
  )
  await first.button('Other ways to start').click()
  await first.page.getByRole('menuitem', { name: 'In a new worktree' }).click()
  await expect(first.button(/^Folder and branch/)).toContainText('reprise/')
  await first.send('Make sum add its arguments')
  await first.button('Allow once').click()
  await expect(first.transcript).toContainText('word39')

  host.refuse()
  await expect(first.page.getByRole('region', { name: 'Link to box' })).toBeVisible()
  linkCut.release()
  await appKilled.reached
  await expect(first.transcript).not.toContainText('word40')
  await first.kill()
  appKilled.release()
  await expect.poll(() => isIdle(host)).toBe(true)

  await host.allow()
  const app = await first.relaunch()
  const { page } = app
  await expect(app.button('Copy the reply')).toBeVisible()
  const words = (text) => text.match(/word\d+/g)
  expect(words(await app.transcript.innerText())).toEqual(words(parts.join('')))
  await expect(app.transcript.getByText('Make sum add its arguments')).toHaveCount(1)
  expect(server.turns).toHaveLength(2)

  await app.button(/^Changed 1 file/).click()
  await expect(page.getByRole('region', { name: 'sum.js' }).getByRole('insertion')).toHaveText(
    /a \+ b/,
  )
  await expect(app.button(/^Copy the path of line/)).toBeVisible()
  await expect(app.button(/in your editor/)).toHaveCount(0)
  await page.screenshot({ path: test.info().outputPath('review.png') })
  await app.menu('merge')
  await expect(page.getByRole('dialog').getByRole('textbox')).toHaveValue(/^A scripted commit/)
  await app.button('Commit and merge').click()
  await expect(page.getByText(/^Merged reprise\/\w+ into main/)).toBeVisible()
  expect(readTree(host.folder)).toEqual({ 'sum.js': 'export const sum = (a, b) => a + b\n' })
  expect(git(host.folder, 'log', '--format=%s')).toContain('A scripted commit message')
})

/** Runs in main: keeps what would be handed to the desktop. */
function recordDesktop({ dialog, Notification, powerSaveBlocker, shell }, exportPath) {
  const desktop = (globalThis.desktop = { news: [], used: [] })
  Notification.isSupported = () => true
  Notification.prototype.show = function () {
    desktop.news.push(this)
  }
  dialog.showSaveDialog = async () => ({ canceled: false, filePath: exportPath })
  dialog.showOpenDialog = async (_, { defaultPath }) => ({ filePaths: [defaultPath] })
  dialog.showMessageBox = async () => (desktop.used.push('question'), { response: 1 })
  shell.openPath = async (path) => (desktop.used.push(path), '')
  powerSaveBlocker.start = () => desktop.used.push('blocker')
}

test("a host's run is none of this machine's work, and its news and files arrive @slow", async ({
  openOnHost,
  reprise,
}) => {
  const [asleep, quit] = [gate(), gate()]
  const { host, app } = await openOnHost(
    [
      call('read_file', { path: 'icon.png' }),
      ['Seen, ', asleep, 'and done.'],
      ['Again, ', quit, 'to the end.'],
    ],
    {
      files: { 'icon.png': readFileSync(join(import.meta.dirname, '../../build/tray.png')) },
      settings: { theme: 'light', keepAwake: true },
      prepare: makeRepository,
    },
  )
  const { electron, page } = app
  const exportPath = join(reprise.folder(), 'export.json')
  const power = (event) =>
    electron.evaluate(({ powerMonitor }, it) => void powerMonitor.emit(it), event)
  await electron.evaluate(recordDesktop, exportPath)
  await app.send('Look')
  await expect(app.transcript).toContainText('Seen,')
  const [{ id: sessionId }] = (await callFrom(page, 'listSessions')).value

  await callFrom(page, 'saveExport', { sessionId, format: 'json' })
  const [image] = readFileSync(exportPath, 'utf8').match(/[0-9a-f]{64}\.png/)
  const statusOf = (url) =>
    electron.evaluate(({ net }, it) => net.fetch(it).then((r) => r.status), url)
  expect(await statusOf(storedUrl(image, 'box'))).toBe(200)
  expect(await statusOf(storedUrl(image))).toBe(404)
  expect((await callFrom(page, 'revealFolder', { sessionId })).failure.message).toContain('on box')
  expect((await callFrom(page, 'chooseFolder')).value).not.toContain(host.root)
  await page.evaluate(() =>
    window.reprise.call('saveSetting', { key: 'theme', value: 'dark' }, 'box'),
  )

  await app.menu('overview')
  await power('suspend')
  host.refuse()
  asleep.release()
  await expect.poll(() => isIdle(host)).toBe(true)
  const stateOf = async () => (await callFrom(page, 'listHosts')).value[0].state
  await expect.poll(async () => (await stateOf()).retryAt - Date.now()).toBeGreaterThan(3000)
  await host.allow()
  const { retryAt } = await stateOf()
  await power('resume')
  expect((await stateOf()).retryAt).not.toBe(retryAt)
  await expect
    .poll(() => electron.evaluate(() => desktop.news.map(({ title }) => title)))
    .toEqual(['Done: A scripted title · box'])
  await electron.evaluate(() => void desktop.news[0].emit('click'))
  await expect(app.transcript).toContainText('Seen, and done.')

  await app.send('Once more')
  await expect(app.transcript).toContainText('Again,')
  expect(await electron.evaluate(({ nativeTheme }) => nativeTheme.themeSource)).toBe('light')
  expect(await electron.evaluate(() => desktop.used)).toEqual([])
  const question = await electron.evaluate(
    ({ BrowserWindow, dialog }) =>
      new Promise((resolve) => {
        dialog.showMessageBox = ({ message, detail, defaultId }) => {
          resolve(`${message} ${detail}`)
          return new Promise((choose) => (desktop.choose = () => choose({ response: defaultId })))
        }
        BrowserWindow.getAllWindows()[0].close()
      }),
  )
  expect(question).toMatch(/^Quit with 1 session at work on box\? The work on box goes on/)
  await electron.evaluate(() => void setImmediate(desktop.choose))
  expect(await app.exited).toBe(0)
  await expect.poll(host.connections).toBe(0)
  quit.release()
  await expect.poll(() => isIdle(host)).toBe(true)
  expect((await host.reprise('export', sessionId)).stdout).toContain('Again, to the end.')
})
