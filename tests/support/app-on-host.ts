// The app with a folder open on a host.
import { expect, test as base } from './app.ts'
import { startHost } from './sshd.ts'

export const test = base.extend({
  /** Starts a host on a stand-in that plays `script`, and the app on a folder there. */
  openOnHost: async ({ reprise }, provide) => {
    let host
    await provide(async (script, { files, settings, prepare } = {}) => {
      const server = await reprise.standIn(script)
      host = await startHost({ env: server.env, files })
      prepare?.(host)
      reprise.settings({ hosts: host.hosts, ...settings })
      const app = await reprise.launch({ env: host.env })
      await app.button('Hosts').click()
      await app.page.getByRole('menuitem', { name: 'Open a folder on box…' }).click()
      await expect(app.page.getByRole('option', { name: 'Choose ~/' })).toBeVisible()
      await app.page.getByRole('combobox', { name: 'Folder' }).fill('~/project')
      await app.button('Choose').click()
      await expect(app.page.getByRole('banner')).toContainText('box')
      return { server, host, app }
    })
    await host?.close()
  },
})
