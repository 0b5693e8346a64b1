import { chmodSync, existsSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { expect, expectAccessible, test } from '../support/app.ts'
import { whyNoSandbox } from '../support/sandbox.ts'
import { call } from '../support/stand-in.ts'

const bash = (command, more?) => call('bash', { command, ...more })

test('a card offers auto, which confines commands and asks for the network @slow', async ({
  reprise,
}) => {
  test.skip(whyNoSandbox() !== null, whyNoSandbox())
  const server = await reprise.standIn([
    bash('ls'),
    bash('touch made'),
    bash('touch ~/outside'),
    bash('echo installing', { access: 'network', reason: 'To install the dependencies.' }),
    bash('echo free', { access: 'full', reason: 'To set up a git hook.' }),
    'Done.',
  ])
  const folder = reprise.folder()
  const app = await reprise.launch({ folder, env: server.env })
  const { page, transcript } = app
  await app.send('Go')
  await expect(app.button(/Run ls.*confined, read-only/)).toBeVisible()
  await expect(app.button('Switch to Auto')).toBeVisible()
  await app.button('Switch to Auto').click()
  await expect(page.getByLabel('Approval mode')).toHaveValue('auto')

  await expect(page.getByText('To install the dependencies.')).toBeVisible()
  await expect(page.getByText('also opens the services on the machine')).toBeVisible()
  expect(existsSync(join(folder, 'made'))).toBe(true)
  await expectAccessible(page)
  await app.button('Allow for this session').click()
  await expect(page.getByText('Run this command outside the sandbox?')).toBeVisible()
  await expect(app.button('Always allow')).toBeHidden()
  await app.button('Allow once').click()
  await expect(transcript).toContainText('Done.')
  await expect(app.button(/Run echo installing.*confined, with network/)).toBeVisible()
  await expect(app.button(/Run echo free.*not confined/)).toBeVisible()
})

test('the first run recommends auto, and the app says why there is no sandbox @slow', async ({
  reprise,
}) => {
  test.skip(whyNoSandbox() !== null, whyNoSandbox())
  const first = await reprise.launch()
  await first.page.getByRole('switch', { name: 'Auto mode (recommended)' }).click()
  await expect(first.page.getByRole('switch')).toBeChecked()
  await first.quit()

  const programs = reprise.folder({
    bwrap: '#!/bin/sh\necho "bwrap: setting up uid map: Permission denied" >&2; exit 1',
  })
  chmodSync(join(programs, 'bwrap'), 0o755)
  const { env } = await reprise.standIn()
  const PATH = programs + delimiter + process.env.PATH
  const { page, button } = await reprise.launch({ folder: reprise.folder(), env: { ...env, PATH } })
  await expect(page.getByLabel('Approval mode')).toHaveValue('auto')
  await button('No sandbox').click()
  await expect(page.getByRole('dialog')).toContainText('bwrap-userns-restrict')
})
