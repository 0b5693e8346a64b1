import { statSync, truncateSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from '../support/app.ts'
import { PROXIED_HOST, startProxy } from '../support/proxy.ts'

test('the app works through a proxy with its own authority, and survives a damaged database', async ({
  reprise,
}) => {
  const server = await reprise.standIn(['Through the proxy.'])
  const proxy = await startProxy(server.url)
  const authority = join(reprise.folder(), 'ca.pem')
  writeFileSync(authority, proxy.authority)
  const env = {
    ...server.env,
    ANTHROPIC_BASE_URL: `https://${PROXIED_HOST}`,
    HTTPS_PROXY: proxy.url,
    NODE_EXTRA_CA_CERTS: authority,
  }
  try {
    const app = await reprise.launch({ folder: reprise.folder(), env })
    await app.send('Hello')
    await expect(app.transcript).toContainText('Through the proxy.')
    expect(proxy.seen.map(({ host }) => host)).toContain(`${PROXIED_HOST}:443`)
    await app.quit()

    const database = join(reprise.home, 'reprise.db')
    truncateSync(database, statSync(database).size / 2)
    const again = await app.relaunch()
    await expect(again.page.getByRole('alert')).toContainText(/was damaged\. Restored 1 session/)
    await expect(again.transcript).toContainText('Through the proxy.')
  } finally {
    proxy.close()
  }
})
