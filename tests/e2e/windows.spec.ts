import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { controlsOf, expect, ROOT, test } from '../support/app.ts'
import { gate, stall } from '../support/stand-in.ts'

const run = promisify(execFile)

test('a run outlives its windows, and they come back on a screen that exists', async ({
  reprise,
}) => {
  const [early, late] = [gate(), gate()]
  const server = await reprise.standIn([['One ', early, 'two ', late, 'three.']])
  const app = await reprise.launch({ folder: reprise.folder(), env: server.env })
  await app.send('Count')
  await expect(app.transcript).toContainText('One')
  async function openOwnWindow() {
    const [page] = await Promise.all([
      app.electron.waitForEvent('window'),
      app.menu('openInWindow'),
    ])
    await expect(controlsOf(page).transcript).toContainText('One')
    return page
  }

  const own = await openOwnWindow()
  early.release()
  await expect(controlsOf(own).transcript).toContainText('One two')
  await own.close()
  await app.page.reload()
  await expect(app.transcript).toContainText('One two')
  late.release()
  await expect(app.transcript).toContainText('One two three.')

  const lost = await app.electron.browserWindow(await openOwnWindow())
  await lost.evaluate((window) => {
    const moved = new Promise((resolve) => window.once('resize', resolve))
    window.setBounds({ x: 9000, y: 9000, width: 760, height: 500 })
    return moved.then(() => {})
  })
  await app.quit()

  const again = await app.relaunch()
  await expect.poll(() => again.electron.windows().length).toBe(2)
  for (const page of again.electron.windows()) {
    await expect(controlsOf(page).transcript).toContainText('One two three.')
  }
  const { places, area } = await again.electron.evaluate(({ BrowserWindow, screen }) => ({
    places: BrowserWindow.getAllWindows().map((window) => window.getBounds()),
    area: screen.getPrimaryDisplay().workArea,
  }))
  expect(places.map(({ height }) => height)).toContain(500)
  for (const { x, width } of places) expect(x + width).toBeLessThanOrEqual(area.width)
})

test('a crashed page comes back by itself, and the run goes on', async ({ reprise }) => {
  const held = gate()
  const server = await reprise.standIn([['Before ', held, 'and after.']])
  const app = await reprise.launch({ folder: reprise.folder(), env: server.env })
  await app.send('Go')
  await expect(app.transcript).toContainText('Before')

  await app.electron.evaluate(({ BrowserWindow }) => {
    const { webContents } = BrowserWindow.getAllWindows()[0]
    const back = new Promise((resolve) => webContents.once('did-finish-load', resolve))
    process.kill(webContents.getOSProcessId(), 'SIGKILL')
    return back.then(() => {})
  })
  held.release()
  // Playwright gives up on a page that crashed, so the new one is read through Electron.
  const shown = () =>
    app.electron.evaluate(({ BrowserWindow }) =>
      BrowserWindow.getAllWindows()[0].webContents.executeJavaScript('document.body.innerText'),
    )
  await expect.poll(shown).toContain('Before and after.')
  expect(server.turns).toHaveLength(1)
})

test('a second launch and the command line reach the running app, and Quit asks', async ({
  reprise,
}) => {
  const held = gate()
  const server = await reprise.standIn({
    turn: [
      ['From the terminal', held, ', live.'],
      ['Still at it', stall()],
    ],
    title: () => 'Terminal work',
  })
  const app = await reprise.launch({ folder: reprise.folder(), env: server.env })
  await expect(app.message).toBeFocused()
  const env = { ...reprise.env, ...server.env }

  const other = reprise.folder({}, 'other')
  const electron = await app.electron.evaluate(() => process.execPath)
  await run(electron, ['--no-sandbox', ROOT, 'other'], { env, cwd: join(other, '..') })
  await expect(app.page.getByRole('banner')).toContainText('other')
  expect(app.electron.windows()).toHaveLength(1)

  const command = run(process.execPath, [join(ROOT, 'bin/reprise.js'), 'run', 'Terminal work'], {
    env,
    cwd: other,
  })
  await app.button('Overview').click()
  await expect(app.page.getByRole('heading', { name: 'Running' })).toBeVisible()
  await app.page.getByRole('main').getByRole('link', { name: 'Terminal work' }).click()
  await expect(app.transcript).toContainText('From the terminal')
  held.release()
  await expect(app.transcript).toContainText('From the terminal, live.')
  await command

  await app.send('More')
  await expect(app.transcript).toContainText('Still at it')
  // Playwright cannot press a native dialog's buttons.
  const quitAnswering = (response) =>
    app.electron.evaluate(
      ({ BrowserWindow, dialog }, answer) =>
        new Promise((resolve) => {
          dialog.showMessageBox = async ({ message }) => (resolve(message), { response: answer })
          BrowserWindow.getAllWindows()[0].close()
        }),
      response,
    )
  expect(await quitAnswering(1)).toBe('Quit with 1 session at work?')
  await expect(app.button('Stop')).toBeVisible()
  await quitAnswering(0)
  await app.quit()
  const listed = await run(process.execPath, [join(ROOT, 'bin/reprise.js'), 'list', '--json'], {
    env,
  })
  expect(JSON.parse(listed.stdout)).toContainEqual(
    expect.objectContaining({ title: 'Terminal work', status: 'paused' }),
  )
})
