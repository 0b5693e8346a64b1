import { X509Certificate } from 'node:crypto'
import { once } from 'node:events'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { Agent, getGlobalDispatcher, setGlobalDispatcher } from 'undici'
import { expect, onTestFinished, test } from 'vitest'
import { fetchFor } from '../../src/main/engine/system/network.ts'
import { transcribe } from '../../src/main/engine/voice/transcribe.ts'
import { settingsSchema } from '../../src/shared/model/settings.ts'
import { wavOf } from '../../src/shared/wav.ts'
import { testSession } from '../support/engine.ts'
import { tempFolder } from '../support/folders.ts'
import { ask, providerFor } from '../support/provider.ts'
import { PROXIED_HOST, startProxy } from '../support/proxy.ts'
import { call, standIn } from '../support/vitest-stand-in.ts'

async function setUp(fileOf = (pem) => pem) {
  const server = await standIn({}, { key: null })
  const proxy = await startProxy(server.url)
  onTestFinished(proxy.close)
  const caFile = join(tempFolder({ 'ca.crt': fileOf(proxy.authority) }), 'ca.crt')
  const askAt = (url, env, settings) =>
    ask(providerFor({ ANTHROPIC_BASE_URL: url, ...env }, { settings }))
  return { server, proxy, caFile, askAt }
}

test('without a proxy or a certificate, fetch is the built-in one', () => {
  expect(fetchFor(settingsSchema.parse({}), {})).toBe(fetch)
})

test('a caller with more patience outlasts the deadline of the built-in fetch', async () => {
  const usual = getGlobalDispatcher()
  setGlobalDispatcher(new Agent({ headersTimeout: 1 }))
  const held = []
  const server = createServer((_request, response) => held.push(response)).listen(0, '127.0.0.1')
  onTestFinished(() => (setGlobalDispatcher(usual), server.close().closeAllConnections()))
  await once(server, 'listening')
  const get = (secs) =>
    fetchFor(settingsSchema.parse({}), {}, secs)(`http://127.0.0.1:${server.address().port}`)

  const patient = get(600)
  await once(server, 'request')
  await expect(get(300)).rejects.toMatchObject({ cause: { code: 'UND_ERR_HEADERS_TIMEOUT' } })
  held[0].end('Late')
  expect(await (await patient).text()).toBe('Late')
})

test('the settings name a proxy and its authority, and win over the variables', async () => {
  const { server, proxy, caFile, askAt } = await setUp()
  const settings = { proxy: proxy.url.replace('//', '//me:p%40ss@'), caFile }
  const reply = await askAt(`https://${PROXIED_HOST}`, { HTTPS_PROXY: server.url }, settings)
  expect(reply.text).toBe('Done.')
  expect(proxy.seen).toMatchObject([
    { host: `${PROXIED_HOST}:443`, headers: { 'proxy-authorization': `Basic ${btoa('me:p@ss')}` } },
  ])
})

test.each([
  ['HTTPS_PROXY', 'https'],
  ['https_proxy', 'https'],
  ['HTTP_PROXY', 'http'],
  ['ALL_PROXY', 'https'],
])('%s is honoured, also without a scheme', async (variable, scheme) => {
  const { proxy, caFile, askAt } = await setUp()
  const env = { [variable]: new URL(proxy.url).host, NODE_EXTRA_CA_CERTS: caFile }
  expect((await askAt(`${scheme}://${PROXIED_HOST}`, env)).text).toBe('Done.')
  expect(proxy.seen).toHaveLength(1)
})

test('NO_PROXY bypasses the proxy, and the extra authority still counts', async () => {
  const { proxy, caFile, askAt } = await setUp()
  const env = { NO_PROXY: 'example.invalid, 127.0.0.1' }
  expect((await askAt(proxy.secureUrl, env, { proxy: proxy.url, caFile })).text).toBe('Done.')
  expect(proxy.seen).toEqual([])
})

test.each(['http', 'https'])('a proxy that wants a password is named, for %s', async (scheme) => {
  const proxy = createServer((_request, response) => response.writeHead(407).end())
  proxy.on('connect', (_request, socket) => socket.end('HTTP/1.1 407 Sign in\r\n\r\n'))
  await once(proxy.listen(0, '127.0.0.1'), 'listening')
  onTestFinished(() => void proxy.close())
  const env = {
    ANTHROPIC_BASE_URL: `${scheme}://${PROXIED_HOST}`,
    HTTP_PROXY: `127.0.0.1:${proxy.address().port}`,
  }
  const { error } = await ask(providerFor(env))
  expect(error.fault.kind).toBe('invalid')
  expect(error.message).toMatch(/proxy refused.*password/)
})

test('certificate checks stay on', async () => {
  const { server, proxy, caFile, askAt } = await setUp()
  const unsigned = await askAt(`https://${PROXIED_HOST}`, { HTTPS_PROXY: proxy.url })
  const misnamed = await askAt('https://other.invalid', { HTTPS_PROXY: proxy.url }, { caFile })
  for (const { error } of [unsigned, misnamed]) {
    expect(error.fault.kind).toBe('invalid')
    expect(error.message).toMatch(/not trusted.*NODE_EXTRA_CA_CERTS/)
  }
  expect(server.requests).toEqual([])
})

test.each([
  ['DER', (pem) => new X509Certificate(pem).raw],
  ['a BOM and CRLF', (pem) => `\uFEFF${pem.replaceAll('\n', '\r\n')}`],
  ['UTF-16', (pem) => Buffer.from(`\uFEFF${pem}`, 'utf16le')],
])('a certificate file may have %s', async (_form, fileOf) => {
  const { proxy, caFile, askAt } = await setUp(fileOf)
  expect((await askAt(proxy.secureUrl, {}, { caFile })).text).toBe('Done.')
})

test('a bad certificate file or proxy address is named, and not retried', async () => {
  const { server, caFile, askAt } = await setUp(() => 'not a certificate')
  const cases = [
    [{}, { caFile }, /holds no readable certificate/],
    [{}, { caFile: `${caFile}.gone` }, /does not exist/],
    [{ HTTP_PROXY: 'ftp://me:secret@proxy.invalid' }, {}, /^(?!.*secret).*proxy address/],
  ]
  for (const [env, settings, message] of cases) {
    const { error } = await askAt(server.url, env, settings)
    expect(error).toMatchObject({
      fault: { kind: 'invalid' },
      message: expect.stringMatching(message),
    })
  }
})

test.for(['settings', 'variables'])(
  'web_fetch, webhooks and transcription use the proxy in the %s',
  async (given) => {
    const paths = []
    const site = createServer((request, response) => {
      paths.push(request.url)
      request
        .resume()
        .on('end', () =>
          response.setHeader('content-type', 'application/json').end('{"text":"Proxied"}'),
        )
    })
    await once(site.listen(0, '127.0.0.1'), 'listening')
    onTestFinished(() => void site.close())
    const proxy = await startProxy(`http://127.0.0.1:${site.address().port}`)
    onTestFinished(proxy.close)
    const files = tempFolder({ 'ca.crt': proxy.authority, 'clip.wav': wavOf(new Uint8Array(3200)) })
    const caFile = join(files, 'ca.crt')
    const address = `https://${PROXIED_HOST}`

    const { say, engine, server, home } = await testSession(
      [call('web_fetch', { url: `${address}/page` }), 'Done.'],
      {
        settings: {
          webhooks: [{ url: `${address}/hook` }],
          transcriptionUrl: `${address}/v1`,
          ...(given === 'settings' && { proxy: proxy.url, caFile }),
        },
        env: {
          NO_PROXY: '127.0.0.1',
          ...(given === 'variables' && { HTTPS_PROXY: proxy.url, NODE_EXTRA_CA_CERTS: caFile }),
        },
      },
    )
    const task = {
      home,
      settings: engine.settings(),
      env: engine.env,
      signal: new AbortController().signal,
      onProgress() {},
    }
    expect(await transcribe(join(files, 'clip.wav'), task)).toBe('Proxied')
    await say('Go')
    await engine.close()
    expect(server.turns[1].results[0].text).toContain('Proxied')
    expect(paths).toEqual(['/v1/audio/transcriptions', '/page', '/hook'])
  },
)
