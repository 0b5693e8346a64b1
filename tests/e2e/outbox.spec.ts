import sharp from 'sharp'
import { callFrom, expect, expectAccessible } from '../support/app.ts'
import { test } from '../support/app-on-host.ts'
import { whyNoSshd } from '../support/sshd.ts'
import { gate } from '../support/stand-in.ts'

test.skip(whyNoSshd() !== null, whyNoSshd() ?? '')

test('messages wait for a host that is away, through a kill, and arrive once @slow', async ({
  openOnHost,
}) => {
  const held = gate()
  const {
    server,
    host,
    app: first,
  } = await openOnHost([['Working.', held], 'Seen.', 'Last reply.'])
  let app = first
  const box = () => app.page.getByRole('textbox', { name: 'Message' })
  const waiting = () => app.page.getByRole('region', { name: 'Messages for box' })
  await app.send('Start')
  await expect(app.transcript).toContainText('Working.')
  await expect(waiting()).toBeHidden()

  // With the link up, a refusal puts the words back as it does for a local session.
  await app.send('/compact now')
  await expect(app.page.getByRole('alert')).toContainText('already running')
  await expect(box()).toHaveValue('/compact now')

  host.freeze()
  const create = { width: 80, height: 56, channels: 3, background: 'teal' }
  const buffer = await sharp({ create }).png().toBuffer()
  await app.send('In flight')
  await expect(waiting()).toContainText('May have arrived')
  await expect(app.page.getByRole('region', { name: 'Link to box' })).toContainText(
    'Waiting for box',
  )
  const [{ id: sessionId }] = (await callFrom(app.page, 'listSessions')).value
  await app.send('/export nothing')
  await box().fill('Meanwhile')
  const stored = () => callFrom(app.page, 'getDraft', { sessionId, knownRevision: null })
  await expect
    .poll(async () => [(await stored()).value.text, await box().inputValue()], {
      intervals: [20],
    })
    .toEqual(['/export nothing\nMeanwhile', 'Meanwhile'])
  await expect(box()).toHaveValue('/export nothing\nMeanwhile')
  host.refuse()
  await app.page
    .locator('input[type=file]')
    .setInputFiles({ name: 'teal.png', mimeType: 'image/png', buffer })
  await expect(app.page.getByRole('img', { name: 'teal.png' })).toBeVisible()
  const pcm = Buffer.alloc(32_000).toString('base64')
  const { value: clip } = await callFrom(app.page, 'importRecording', { sessionId, pcm })
  await callFrom(app.page, 'confirmClip', { sessionId, ...clip, text: 'Spoken' })
  await app.send('Look at this')
  await app.send('/compact later')
  await app.send('A mistake')
  await expect(waiting()).toContainText('4 messages · waiting for box')
  await box().fill('Half a thought')
  await waiting().getByRole('button', { name: 'Put in the box' }).last().click()
  await expect(box()).toHaveValue('A mistake\n\nHalf a thought')
  await expectAccessible(app.page)

  const question = await app.electron.evaluate(
    ({ BrowserWindow, dialog }) =>
      new Promise((resolve) => {
        dialog.showMessageBox = async ({ message }) => (resolve(message), { response: 1 })
        BrowserWindow.getAllWindows()[0].close()
      }),
  )
  expect(question).toBe('Quit with 3 messages on the way to a host?')
  await app.kill()
  app = await app.relaunch()
  await expect(box()).toHaveValue('A mistake\n\nHalf a thought')
  await expect(waiting().getByRole('listitem')).toHaveCount(3)
  await expect(waiting().getByRole('img', { name: 'teal.png' })).toHaveJSProperty(
    'naturalWidth',
    80,
  )
  await host.allow()
  const queue = app.page.getByRole('region', { name: 'Queue' })
  await expect(queue).toContainText('2 queued', { timeout: 40_000 })
  await expect(queue.getByRole('img', { name: 'teal.png' })).toHaveJSProperty('naturalWidth', 80)
  await expect(waiting()).toContainText('Not sent. This session is already running')
  await expect(app.page.getByRole('alert')).toContainText('box: A message was not sent')
  await app.button('Put in the box').click()
  await expect(waiting()).toBeHidden()

  // An editor is open before the host knows, and its first space is no edit that has arrived.
  host.freeze()
  await app.button('Edit queued item 1').click()
  const typed = async () => (await callFrom(app.page, 'listTypedWords', { sessionId })).value
  for (const key of ' on') {
    await app.page.keyboard.type(key)
    await expect.poll(async () => (await typed())[0]?.words.at(-1)).toBe(key)
  }
  await expect(queue.getByRole('textbox')).toHaveValue('In flight on')
  await expect(app.page.getByText('Your edit of a queued message')).toBeHidden()
  host.cut()
  held.release()
  await expect(app.transcript).toContainText('Last reply.')
  await expect(app.transcript.getByLabel('Voice note')).toHaveJSProperty('duration', 1)
  expect(server.turns.map(({ lastText }) => lastText.trim())).toEqual([
    'Start',
    'In flight',
    expect.stringMatching(/^Look at this\s+Spoken$/),
  ])
})
