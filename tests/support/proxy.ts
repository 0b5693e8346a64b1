import { once } from 'node:events'
import { createServer, request } from 'node:http'
import { connect } from 'node:net'
import { createServer as createTlsServer } from 'node:tls'
import { generate } from 'selfsigned'

/** A name that resolves nowhere, so that only the proxy can reach it. */
export const PROXIED_HOST = 'model.reprise.invalid'

/**
 * A proxy with its own authority. Whatever host is asked for, it passes the request on to `target`,
 * a loopback server of the test's. `secureUrl` is that server behind the same certificate, unproxied.
 */
export async function startProxy(target) {
  const { port } = new URL(target)
  const authority = await generate([{ name: 'commonName', value: 'Test authority' }], {
    keyType: 'ec',
    algorithm: 'sha256',
    extensions: [{ name: 'basicConstraints', cA: true }],
  })
  const altNames = [
    { type: 2, value: PROXIED_HOST },
    { type: 7, ip: '127.0.0.1' },
  ]
  const leaf = await generate([{ name: 'commonName', value: PROXIED_HOST }], {
    keyType: 'ec',
    algorithm: 'sha256',
    ca: { key: authority.private, cert: authority.cert },
    extensions: [{ name: 'subjectAltName', altNames }],
  })

  const sockets = new Set()
  const seen = []
  const join = (socket, toPort) => {
    const other = connect(toPort, '127.0.0.1')
    for (const end of [socket, other]) sockets.add(end.on('error', () => end.destroy()))
    socket.pipe(other).pipe(socket)
  }
  const secure = createTlsServer({ key: leaf.private, cert: leaf.cert }, (s) => join(s, port))
  const proxy = createServer((incoming, response) => {
    const { method, headers } = incoming
    const { host, pathname, search } = new URL(incoming.url)
    seen.push({ host, headers })
    const options = { host: '127.0.0.1', port, path: pathname + search, method, headers }
    const outgoing = request(options, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    )
    incoming.pipe(outgoing.on('error', () => response.destroy()))
  }).on('connect', ({ url, headers }, socket) => {
    seen.push({ host: url, headers })
    socket.write('HTTP/1.1 200 Connection established\r\n\r\n')
    join(socket, secure.address().port)
  })
  for (const server of [secure, proxy]) await once(server.listen(0, '127.0.0.1'), 'listening')

  return {
    url: `http://127.0.0.1:${proxy.address().port}`,
    secureUrl: `https://127.0.0.1:${secure.address().port}`,
    authority: authority.cert,
    seen,
    close() {
      for (const socket of sockets) socket.destroy()
      proxy.closeAllConnections()
      for (const server of [secure, proxy]) server.close()
    },
  }
}
