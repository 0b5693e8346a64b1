import { expect, expectAccessible, test } from '../support/app.ts'
import { startReceiver } from '../support/receiver.ts'
import { call, gate, usage } from '../support/stand-in.ts'

/** There is no notification service under Xvfb, so this keeps what would be handed to it. */
async function catchNotifications({ electron }) {
  await electron.evaluate(({ Notification }) => {
    globalThis.raised = []
    Notification.isSupported = () => true
    Notification.prototype.show = function () {
      globalThis.raised.push(this)
    }
  })
  return {
    all: () => electron.evaluate(() => raised.map(({ title, body }) => ({ title, body }))),
    click: () => electron.evaluate(() => void raised.at(-1).emit('click')),
  }
}

test('an agent left alone is heard from, found again and accounted for', async ({ reprise }) => {
  const receiver = await startReceiver([404])
  const held = gate()
  const tokens = usage({ input_tokens: 1000, cache_read_input_tokens: 3000, output_tokens: 500 })
  const server = await reprise.standIn([
    ['The fault is in parseHttpHeader.', call('glob', { pattern: '*' }), tokens],
    ['Mended.\n\n'.concat(...Array.from({ length: 80 }, (_, line) => `Note ${line}\n\n`)), tokens],
    [held, 'The café is open.', tokens],
  ])
  const app = await reprise.launch({ folder: reprise.folder({ 'a.txt': '' }), env: server.env })
  const { page, button, transcript } = app
  const notifications = await catchNotifications(app)
  await app.send('Mend the parser')
  await expect(transcript).toContainText('Note 79')
  await expect(button('Stop')).toBeHidden()
  expect(await notifications.all()).toEqual([])

  await test.step('a webhook is added and tested while a run is under way', async () => {
    await app.send('And the other thing')
    await held.reached
    await app.menu('settings')
    await page.getByRole('tab', { name: 'Webhooks' }).click()
    await button('Add webhook').click()
    await page.getByLabel('Address').fill('example')
    await button('Save').click()
    await expect(page.getByRole('alert')).toContainText('whole address')
    await page.getByLabel('Address').fill(receiver.url)
    await page.getByLabel('Headers').fill('X-Token: abc')
    await expectAccessible(page)
    await button('Save').click()
    await button('Test').click()
    await expect(page.getByText('HTTP 404')).toBeVisible()
  })

  await test.step('its end reaches the receiver, the sidebar and the system', async () => {
    held.release()
    await expect(page.getByText('Delivered', { exact: true })).toBeVisible()
    expect(receiver.received[1]).toMatchObject({
      headers: { 'x-token': 'abc' },
      body: { eventType: 'agent.completed', messageContent: 'The café is open.' },
    })
    await expect(page.getByText('Unread:')).toBeAttached()
    await expect
      .poll(notifications.all)
      .toEqual([{ title: 'Done: A scripted title', body: 'The café is open.' }])
    await expectAccessible(page)
    await notifications.click()
    await expect(transcript).toBeVisible()
    await expect(page.getByText('Unread:')).not.toBeAttached()
  })

  await test.step('search jumps to a hit', async () => {
    await app.menu('search')
    const box = page.getByRole('searchbox', { name: 'Search all sessions' })
    await expect(box).toBeFocused()
    await box.fill('zebra')
    await expect(page.getByText('Nothing found')).toBeVisible()
    await box.fill('HttpHeader')
    await expect(page.locator('mark')).toHaveText('HttpHeader')
    await expectAccessible(page)
    await box.press('ArrowDown')
    await page.keyboard.press('Enter')
    await expect(transcript.getByText('The fault is in')).toBeInViewport()
  })

  await test.step('cost is shown for the session and for all', async () => {
    await button(/^Usage: \$/).click()
    await expect(page.getByRole('dialog')).toContainText('9,000')
    await button('All usage and cost').click()
    await expect(page.getByRole('row', { name: /claude-sonnet/ })).toContainText('75%')
    await page.getByLabel('Split').selectOption('workspace')
    await expect(page.getByRole('rowheader', { name: 'project' })).toBeVisible()
    await expectAccessible(page)
  })
  receiver.close()
})
