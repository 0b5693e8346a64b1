/** Set TEST_APP_PATH to a packaged app's executable to tell the same story there. */

import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from '../support/app.ts'
import { call, gate, think } from '../support/stand-in.ts'

const CHECK = 'echo ran >> runs.log && grep "a + b" sum.js'
const FIRST_HALF =
  'The check passes. The function now reads:\n\n```js\nexport const sum = (a, b) => a'
const SECOND_HALF = ' + b\n```\n\nNothing else had to change.'

test('a kill in the middle of a reply loses no word, and Resume goes on @packaged', async ({
  reprise,
}) => {
  const folder = reprise.folder({ 'sum.js': 'export const sum = (a, b) => a - b\n' })
  const server = await reprise.standIn([
    [think('Read it first.'), 'I will look at the file.', call('read_file', { path: 'sum.js' })],
    ['It subtracts.', call('edit_file', { path: 'sum.js', old: 'a - b', new: 'a + b' })],
    [call('bash', { command: CHECK })],
    [FIRST_HALF, gate()],
    [SECOND_HALF],
  ])
  const executablePath = process.env.TEST_APP_PATH
  const first = await reprise.launch({ folder, env: server.env, executablePath })

  await first.send('Make sum add its arguments')
  await expect(first.transcript.getByRole('insertion')).toHaveText(/a \+ b/)
  await first.button('Allow once').click()
  await expect(first.transcript.getByRole('region').getByText(CHECK)).toBeVisible()
  await first.button('Allow once').click()
  await expect(first.transcript.locator('pre')).toHaveText('export const sum = (a, b) => a')
  const shown = await first.transcript.textContent()
  await first.kill()

  const app = await first.relaunch()
  await expect(app.button('Resume')).toBeVisible()
  await expect(app.transcript).toContainText(shown)
  expect(server.turns).toHaveLength(4)

  await app.button('Resume').click()
  await expect(app.transcript).toContainText('Nothing else had to change.')
  await expect(app.transcript.locator('pre')).toHaveText('export const sum = (a, b) => a + b')
  await expect(app.button('Copy the reply')).toBeVisible()
  await expect(app.transcript).not.toContainText('[CONTINUE]')

  expect(server.turns.at(-1).lastText).toBe('[CONTINUE]')
  expect(server.turns.at(-1).body.messages.at(-2).content[0].text).toBe(FIRST_HALF)
  server.assertGrowth()
  expect(readFileSync(join(folder, 'sum.js'), 'utf8')).toContain('a + b')
  expect(readFileSync(join(folder, 'runs.log'), 'utf8')).toBe('ran\n')
})
