import { once } from 'node:events'
import { createServer } from 'node:http'
import { text } from 'node:stream/consumers'

/** A webhook receiver on loopback. It answers with `statuses` in turn, then 200; null never answers. */
export async function startReceiver(statuses = []) {
  const received = []
  const server = createServer(async (request, response) => {
    const raw = await text(request)
    const status = received.length < statuses.length ? statuses[received.length] : 200
    const { method, url, headers } = request
    received.push({ method, url, headers, raw, body: JSON.parse(raw) })
    if (status !== null) response.writeHead(status, { location: '/elsewhere' }).end()
  })
  await once(server.listen(0, '127.0.0.1'), 'listening')
  return {
    url: `http://127.0.0.1:${server.address().port}/hook`,
    received,
    close() {
      server.close()
      server.closeAllConnections()
    },
  }
}
